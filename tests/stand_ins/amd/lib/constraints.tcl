# Constraints, the objects that they name, and what the design lacks without them.

set constraint_file ""

proc apply_constraints {path unmanaged} {
    if {!$unmanaged && [regexp -line {^\s*(if|foreach|proc|source)\M} [read_file $path] - word]} {
        fail "Designutils 20-1307" "Command '$word' is not supported in the xdc constraint file. \[$path:1\]"
    }
    set ::constraint_file $path
    uplevel #0 [list source $path]
    set ::constraint_file ""
}

# In a constraint file Vivado only warns, and names the line. Elsewhere this is an error.
proc complain {severity id message} {
    for {set level [info frame]} {$level > 0} {incr level -1} {
        set frame [info frame $level]
        if {[dict exists $frame file] && [dict get $frame file] eq $::constraint_file} {
            puts "$severity: \[$id\] $message \[$::constraint_file:[dict get $frame line]\]"
            return
        }
    }
    fail $id $message
}

# Each source that no clock is defined on.
proc unclocked_sources {} {
    lmap source [dict get $::design sources] {
        if {[dict exists $::design clocks $source]} continue
        set source
    }
}

# Each rule on ports that the design breaks: its name, severity, title and details.
proc port_violations {} {
    set violations {}
    foreach {rule name title lack} {
        NSTD-1 IOSTANDARD "Unspecified I/O Standard"
        "use I/O standard (IOSTANDARD) value 'DEFAULT', instead of a user assigned specific value"
        UCIO-1 PACKAGE_PIN "Unconstrained Logical Port"
        "have no user assigned specific location constraint (LOC)"
    } {
        set all [dict get $::design ports]
        set ports [lmap port $all {
            if {"[property $port $name][property $port\[0\] $name]" ne ""} continue
            set port
        }]
        if {$ports ne ""} {
            set details "[llength $ports] out of [llength $all] logical ports $lack. This design will fail to\
                generate a bitstream.  Problem ports: [join $ports {, }]."
            lappend violations [list $rule [property $rule SEVERITY] $title $details]
        }
    }
    return $violations
}

command current_instance {-quiet} -1 {}
command get_ports {-quiet} 1 {
    set found [lmap name [lindex $rest 0] {
        if {[lsearch -glob [dict get $::design ports] [lindex [split $name \[] 0]] < 0} continue
        set name
    }]
    if {$found eq "" && ![option -quiet 0]} {
        complain WARNING "Vivado 12-584" "No ports matched '$rest'."
    }
    return $found
}
command get_pins {} 1 {
    lsearch -all -inline -exact [dict get $::design sources] [lindex $rest 0]
}
command get_nets {-quiet} 1 {}
command get_clocks {} -1 {
    set names [lmap clock [dict values [dict get $::design clocks]] {lindex $clock 0}]
    lsearch -all -inline -glob $names [lindex [concat $rest *] 0]
}
command get_drc_checks {} 1 {
    if {![dict exists $::properties [lindex $rest 0] SEVERITY]} {
        fail "Vivado 12-4383" "No DRC checks matched '$rest'."
    }
    return $rest
}
command create_clock {-name= -period= -waveform= -add} 1 {
    if {[lindex $rest 0] eq ""} {
        complain "CRITICAL WARNING" "Vivado 12-4739" "create_clock:No valid object(s) found for '-objects'."
    } else {
        dict set ::design clocks [lindex $rest 0] [list [option -name [lindex $rest 0]] [option -period]]
    }
}

# Exceptions and the delays of ports change no slack here, but what they name must exist.
foreach {name known count} {
    set_false_path {-setup -hold -from= -through= -to=} 0
    set_max_delay {-datapath_only -from= -through= -to=} 1
    set_min_delay {-from= -through= -to=} 1
    set_multicycle_path {-setup -hold -start -end -from= -through= -to=} 1
    set_clock_groups {-name= -asynchronous -logically_exclusive -physically_exclusive -group+} 0
    set_input_delay {-clock= -clock_fall -min -max -add_delay} 2
    set_output_delay {-clock= -clock_fall -min -max -add_delay} 2
} {
    command $name $known $count "[list need_objects $name] \$given \$rest"
}

proc need_objects {name given rest} {
    foreach {flag objects} [concat $given [list -objects [lindex [linsert $rest 0 none] end]]] {
        if {$objects eq ""} {
            complain "CRITICAL WARNING" "Vivado 12-4739" "$name:No valid object(s) found for '$flag'."
        }
    }
}

# A clock's uncertainty: as it is `set` now, or the design's `own`.
proc uncertainty {which clock} {
    if {[dict exists $::design uncertainties $which $clock]} {
        return [dict get $::design uncertainties $which $clock]
    }
    return 0
}

command set_clock_uncertainty {-setup} 2 {
    set file [expr {$::constraint_file eq "" ? "" : [read_file $::constraint_file]}]
    dict set ::design encrypted [string match "*pragma protect*" $file]
    foreach clock [lindex $rest 1] {
        dict set ::design uncertainties set $clock [lindex $rest 0]
        # A flow's own script only tightens for a while.
        if {[string match */src/* [info script]]} {
            dict set ::design uncertainties own $clock [lindex $rest 0]
        }
    }
}
command write_xdc {-force -type=} 1 {
    set text ""
    dict for {port clock} [dict get $::design clocks] {
        append text "create_clock -period [lindex $clock 1] \[get_ports $port\]\n"
    }
    foreach clock [get_clocks] {
        if {[uncertainty set $clock] != 0 && ![dict get $::design encrypted]} {
            append text "set_clock_uncertainty -setup [uncertainty set $clock] \[get_clocks $clock\]\n"
        }
    }
    write_file [lindex $rest 0] $text
}
command get_timing_paths {-quiet -setup -from= -to= -slack_lesser_than= -max_paths=} 0 {
    if {[setup_slack [option -to]] >= [option -slack_lesser_than Inf]} {
        return
    }
    dict set ::properties path SLACK [setup_slack [option -to]]
    return path
}
