# Synthesis and implementation. A checkpoint is the dictionary `design`.

set design {}
set suppressed {}
set directives {
    synth_design {default RuntimeOptimized AreaOptimized_high AlternateRoutability PerformanceOptimized}
    opt_design {Default Explore ExploreArea ExploreWithRemap ExploreSequentialArea AddRemap}
    place_design {
        Default Explore EarlyBlockPlacement WLDrivenBlockPlacement ExtraNetDelay_high ExtraNetDelay_low
        AltSpreadLogic_high AltSpreadLogic_medium AltSpreadLogic_low ExtraPostPlacementOpt ExtraTimingOpt
        SSI_SpreadLogic_high SSI_SpreadLogic_low SSI_SpreadSLLs SSI_BalanceSLLs SSI_BalanceSLRs
        SSI_HighUtilSLRs LastMile
    }
    phys_opt_design {
        Default Explore ExploreWithHoldFix ExploreWithAggressiveHoldFix AggressiveExplore AlternateReplication
        AggressiveFanoutOpt AddRetime AlternateFlowWithRetiming
    }
    route_design {Default Explore NoTimingRelaxation MoreGlobalIterations HigherDelayCost AggressiveExplore}
}

proc need_stage {name stages} {
    if {![dict exists $::design stage] || [dict get $::design stage] ni $stages} {
        fail "Vivado_Tcl 4-1" "$name needs a design that is one of: $stages"
    }
}

proc advance {name stages stage} {
    upvar given given
    need_stage $name $stages
    set directive [option -directive [lindex [dict get $::directives $name] 0]]
    if {![knows_directive $name $directive]} {
        fail "Constraints 18-641" "Directive '$directive' is not a recognized directive."
    }
    dict lappend ::design history [string trim "$name $given"]
    dict set ::design stage $stage
    if {[missed] ni {"" setup hold pulse skew route drc}} {
        if {[lindex [dict get [real_failures] [missed]] 0] eq $name} {
            replay [missed]
        }
    }
}

proc knows_directive {name directive} {
    set part [dict get $::design part]
    if {[dict exists $::design incremental] && $name in {place_design route_design}} {
        return [expr {$directive in {Default Explore}}]
    }
    switch -glob "$name $directive" {
        "* SSI_*" {set applies [expr {[lindex [dict get $::parts $part] 1] > 1}]}
        "* LastMile" {set applies [expr {$::version >= "2023.1" && ![string match xc7* $part]}]}
        "route_design AggressiveExplore" {set applies [expr {$::version >= "2020.2"}]}
        default {set applies 1}
    }
    expr {$applies && $directive in [dict get $::directives $name]}
}

proc history_matches {pattern} {
    string match $pattern [join [dict get $::design history] "; "]
}

proc missed {} {
    if {![history_matches [setting STAND_IN_CLOSES *]]} {
        return [setting STAND_IN_MISS setup]
    }
    foreach clock [dict values [dict get $::design clocks]] {
        lassign $clock name period
        set is_too_fast [expr {1000.0 / $period > [setting STAND_IN_FASTEST_MHZ 1e9]}]
        if {$is_too_fast && [string match [setting STAND_IN_CLOCK *] $name]} {
            return setup
        }
    }
}

# Of one clock, or else the worst.
proc setup_slack {{clock ""}} {
    if {$clock eq "" && [get_clocks] ne ""} {
        return [format %.3f [tcl::mathfunc::min {*}[lmap clock [get_clocks] {setup_slack $clock}]]]
    }
    set slack 0.042
    if {[missed] eq "setup" && [string match [setting STAND_IN_CLOCK *] $clock]} {
        foreach {pattern miss} [concat [setting STAND_IN_MISSES_BY {}] * 0.120] {
            if {[history_matches $pattern]} {
                set slack -$miss
                break
            }
        }
    }
    return [format %.3f [expr {$slack - [uncertainty set $clock]}]]
}

proc hold_slack {} {
    expr {[missed] eq "hold" ? "-0.031" : "0.010"}
}

proc timing_figures {} {
    return "| WNS=[setup_slack] | TNS=[expr {min([setup_slack], 0)}] | WHS=[hold_slack] | THS=0.000 |"
}

proc icarus {arguments} {
    set failed [catch {exec iverilog -Wimplicit -o .Xil/design.vvp {*}$arguments 2>@1} output]
    return [list $failed $output]
}

proc warn_of_nets {files output} {
    foreach {- place name} [regexp -all -inline -line {^(.+): warning: implicit definition of wire '(\w+)'} \
        $output] {
        puts "INFO: \[Synth 8-11241\] undeclared symbol '$name', assumed default net type 'wire' \[$place\]"
    }
    foreach file $files {
        set text [read_file $file]
        set number 0
        foreach line [split $text \n] {
            incr number
            if {[regexp {wire (\w+);} $line - name] && ![regexp "assign $name\\M|\\($name\\)" $text]} {
                puts "WARNING: \[Synth 8-3848\] Net $name in module/entity [file rootname [file tail $file]]\
                    does not have driver. \[$file:$number\]"
            }
        }
    }
    # Sound designs get the same from AMD's own sources.
    puts "INFO: \[Synth 8-11241\] undeclared symbol 'REGCCE', assumed default net type 'wire'\
        \[/tools/Vivado/2020.2/data/verilog/src/unimacro/BRAM_SINGLE_MACRO.v:2170\]"
    puts "WARNING: \[Synth 8-3848\] Net irq in module/entity bd_imp does not have driver.\
        \[[pwd]/.gen/sources_1/bd/bd/synth/bd.v:1190\]"
}

# The ports and registers of a Verilog top that clock its registers.
proc clock_sources {top ports} {
    set text [join [lmap file [dict get $::project files] {read_file $file}]]
    if {![regexp "(?:module +?$top\\M).*?endmodule" $text text]} {
        return
    }
    lsort -unique [lmap {- name} [regexp -all -inline {\(posedge (\w+)} $text] {
        expr {$name in $ports ? $name : [regexp "reg $name\\M" $text] ? "${name}_reg/Q" : [continue]}
    }]
}

# Gives the top's ports, and text that changes when the design does.
proc elaborate {top includes defines generics} {
    set arguments [list -g2005 -s $top]
    set opaque [dict get $::project generated]
    lassign {} verilog vhdl
    foreach file [dict get $::project files] {
        switch -glob [property $file FILE_TYPE] {
            Verilog {lappend verilog $file}
            Header {
                if {[property $file IS_GLOBAL_INCLUDE] eq "true"} {
                    set verilog [linsert $verilog 0 $file]
                }
            }
            SystemVerilog {
                lappend verilog $file
                lset arguments 0 -g2012
            }
            VHDL* {
                set text [read_file $file]
                append vhdl $text
                if {[regexp {process *\( *all *\)} $text] && [property $file FILE_TYPE] eq "VHDL"} {
                    fail "Synth 8-2757" "this construct is only supported in VHDL 1076-2008 \[$file:1\]"
                }
                lappend libraries [property $file LIBRARY]
            }
        }
    }
    foreach {- library} [regexp -all -inline -nocase {library +(\w+) *;} $vhdl] {
        if {[lsearch -exact -nocase [concat ieee std work unisim xpm $libraries] $library] < 0} {
            fail "Synth 8-4169" "library $library is not known"
        }
    }
    foreach {- entity} [regexp -all -inline -nocase {entity +(\w+) +is} $vhdl] {
        lappend opaque $entity
    }
    if {$top in $opaque} {
        regexp -nocase "entity +?$top +is(.*?)\\mend\\M" $vhdl - header
        set ports [lmap {- port} [regexp -all -inline -nocase {(\w+) *: *(?:in|out) } $header] {set port}]
        return [list $ports $vhdl$generics]
    }
    foreach {flag values} [list -I $includes -D $defines -P$top. $generics] {
        foreach value $values {
            lappend arguments $flag$value
        }
    }
    lappend arguments -grelative-include {*}$verilog
    lassign [icarus $arguments] failed output
    set missing [lmap {- name} [regexp -all -inline {Unknown module type: (\w+)} $output] {set name}]
    if {$missing ne "" && [lmap name $missing {if {$name in $opaque} continue; set name}] eq ""} {
        lassign [icarus [linsert $arguments 0 -i]] failed output
    }
    if {$failed} {
        regexp {([^\s:]+):(\d+): (?!warning)([^\n]*)} $output - file line output
        fail "Synth 8-439" [expr {[info exists file] ? "$output \[$file:$line\]" : $output}]
    }
    foreach {- name} [regexp -all -inline {parameter `?(\w+)`? not found} $output] {
        puts "WARNING: \[Synth 8-3301\] Unused top level parameter/generic $name"
    }
    warn_of_nets $verilog $output
    # Initial blocks show the values that arrived, and load the memories.
    catch {exec vvp -n .Xil/design.vvp 2>@1} shown
    foreach line [split $shown \n] {
        if {[regexp {Unable to open (\S+)} $line - name]} {
            puts "CRITICAL WARNING: \[Synth 8-4445\] could not open \$readmem data file '$name'"
        } else {
            record "shown $line"
        }
    }
    set netlist [read_file .Xil/design.vvp]
    regexp "\\.scope module, \"$top\" \[^\n\]*\n((?: \[^\n\]*\n)*)" $netlist - scope
    set ports [lmap {- port} [regexp -all -inline {\.port_info [^"]*"(\w+)"} $scope] {set port}]
    return [list $ports [list [lmap file $verilog {read_file $file}] $vhdl $defines $generics]]
}

command synth_design {-top= -part= -include_dirs= -verilog_define+ -generic+ -directive= -retiming} 0 {
    need_project
    set includes [option -include_dirs [property sources_1 INCLUDE_DIRS]]
    set defines [option -verilog_define [property sources_1 VERILOG_DEFINE]]
    lassign [elaborate [option -top] $includes $defines [option -generic]] ports content
    set ::design [dict create stage new part [dict get $::project part] top [option -top] ports $ports]
    set ::design [dict merge $::design {clocks {} history {}}]
    dict set ::design content [zlib crc32 [encoding convertto utf-8 $content]]
    set given [dict filter $given key -directive -retiming]
    advance synth_design new Synthesized
    dict set ::design sources [clock_sources [dict get $::design top] $ports]
    foreach entry [dict get $::project constraints] {
        apply_constraints {*}$entry
    }
}
command opt_design {-directive=} 0 {
    advance opt_design {Synthesized Optimized} Optimized
}
command place_design {-directive=} 0 {
    foreach clock [get_clocks] {
        if {[uncertainty set $clock] != 0} {
            dict lappend ::design history "uncertainty $clock [uncertainty set $clock]"
        }
    }
    advance place_design [expr {[option -directive] eq "LastMile" ? "Routed" : "Optimized"}] Placed
    if {"Place 30-746" ni $::suppressed} {
        puts "INFO: \[Place 30-746\] Post Placement Timing Summary WNS=[setup_slack]. For the most accurate"
    }
}
command phys_opt_design {-directive= -clock_opt -lut_opt} 0 {
    advance phys_opt_design {Placed Routed} [dict get $::design stage]
    set id [expr {[dict get $::design stage] eq "Routed" ? "32-669" : "32-603"}]
    puts "INFO: \[Physopt $id\] Post Physical Optimization Timing Summary [timing_figures]"
}
command route_design {-directive= -tns_cleanup -unroute} 0 {
    if {[option -unroute 0]} {
        need_stage route_design Routed
        dict set ::design stage Placed
        return
    }
    advance route_design Placed Routed
    puts "INFO: \[Route 35-57\] Estimated Timing Summary [timing_figures]"
    if {min([setup_slack], [hold_slack]) < 0} {
        puts "CRITICAL WARNING: \[Route 35-39\] The design did not meet timing requirements."
    } else {
        puts "INFO: \[Route 35-61\] The design met the timing requirement."
    }
}
command read_checkpoint {-incremental -directive=} 1 {
    need_stage read_checkpoint Optimized
    set reference [lindex [read_file [existing [lindex $rest 0]]] 0]
    if {![option -incremental 0] || [dict get $reference stage] ne "Routed"} {
        fail "Common 17-69" "Command failed: an open design takes only a routed reference, with -incremental"
    }
    dict set ::design incremental [dict get $reference content]
    dict lappend ::design history "read_checkpoint -incremental"
}
command report_incremental_reuse {} 0 {
    puts "Incremental Implementation Information: [dict get $::design incremental]"
}
command write_checkpoint {-force} 1 {
    need_stage write_checkpoint {Synthesized Optimized Placed Routed}
    write_file [lindex $rest 0] [list $::design [dict filter $::properties script {object -} {
        expr {![string match */* $object]}
    }]]
}
command open_checkpoint {} 1 {
    lassign [read_file [existing [lindex $rest 0]]] ::design ::properties
}
command current_design {} 0 {
    need_stage current_design {Synthesized Optimized Placed Routed}
    return design
}
command create_debug_core {} 2 {
    need_stage create_debug_core Synthesized
    dict lappend ::design debug_cores [lindex $rest 0]
}
command get_debug_cores {-quiet} 0 {
    if {[dict exists $::design debug_cores]} {
        return [dict get $::design debug_cores]
    }
}
