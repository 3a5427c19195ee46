# The project: its files, IP and properties.

# Part, IDCODE and number of dies.
set parts {
    xc7a35tcpg236-1 {0x0362D093 1}
    xc7a35ticsg324-1L {0x0362D093 1}
    xcvu3p-ffvc1517-2-e {0x04B39093 1}
    xcvu33p-fsvh2104-2-e {0x04B69093 1}
    xcvu35p-fsvh2104-2-e {0x04B71093 2}
    xcvu37p-fsvh2892-2-e {0x04B79093 3}
    xczu19eg-ffvd1760-2-i {0x04758093 1}
}
set project {part "" files {} constraints {} ips {} generated {}}
set properties {NSTD-1 {SEVERITY "Critical Warning"} UCIO-1 {SEVERITY "Critical Warning"}}

proc need_project {} {
    if {[dict get $::project part] eq ""} {
        fail "Common 17-53" "User Exception: No open project."
    }
}

proc add_source {paths type {library ""}} {
    need_project
    foreach path $paths {
        dict lappend ::project files [existing $path]
        dict set ::properties [existing $path] [dict create FILE_TYPE $type LIBRARY $library]
    }
}

proc property {object name} {
    set name [string toupper $name]
    if {[dict exists $::properties $object $name]} {
        return [dict get $::properties $object $name]
    }
}

command set_param {} 2 {
    if {[lindex $rest 0] ne "general.maxThreads" || [lindex $rest 1] > 8} {
        fail "Common 17-153" "Param '$rest' cannot be set"
    }
}
command set_msg_config {-id= -suppress} 0 {
    lappend ::suppressed [option -id]
}
command create_project {-in_memory -part=} -1 {
    if {![dict exists $::parts [option -part]]} {
        fail "Coretcl 2-106" "Specified part could not be found."
    }
    dict set ::project part [option -part]
}
command current_project {} 0 {
    need_project
    return project
}
command current_fileset {} 0 {
    return sources_1
}
command read_verilog {-sv -library=} 1 {
    add_source [lindex $rest 0] [expr {[option -sv 0] ? "SystemVerilog" : "Verilog"}] [option -library]
}
command read_vhdl {-vhdl2008 -library=} 1 {
    add_source [lindex $rest 0] [expr {[option -vhdl2008 0] ? "VHDL 2008" : "VHDL"}] [option -library]
}
command add_files {-norecurse -fileset=} 1 {
    foreach path [split [exec find {*}[lindex $rest 0] -type f | sort] \n] {
        switch [file extension $path] {
            .v - .sv {add_source [list $path] Verilog}
            .vh {add_source [list $path] Header}
            .vhd {add_source [list $path] VHDL}
            .xdc {dict lappend ::project constraints [list $path 0]}
        }
    }
}
command read_xdc {-unmanaged} 1 {
    set entry [list [existing [lindex $rest 0 0]] [option -unmanaged 0]]
    if {[dict exists $::design stage]} {
        apply_constraints {*}$entry
    } else {
        need_project
        dict lappend ::project constraints $entry
    }
}
command get_files {-quiet -norecurse} 1 {
    set found [lsearch -all -inline -glob [dict get $::project files] *[lindex $rest 0]]
    if {$found eq "" && ![option -quiet 0]} {
        fail "Vivado 12-818" "No files matched '$rest'"
    }
    return $found
}

set known_properties {
    ^(XPM_LIBRARIES|SOURCE_MGMT_MODE|FILE_TYPE|LIBRARY|INCLUDE_DIRS|VERILOG_DEFINE|GENERATE_SYNTH_CHECKPOINT)$
    ^(BOARD_PART|IP_REPO_PATHS|SCOPED_TO_REF|SCOPED_TO_CELLS|PROCESSING_ORDER|USED_IN_.*|STEPS.*)$
    ^(IS_GLOBAL_INCLUDE|SYNTH_CHECKPOINT_MODE|SEVERITY)$
    ^(PACKAGE_PIN|IOSTANDARD|PULLUP|PULLDOWN|SLEW|DRIVE|CFGBVS|CONFIG_VOLTAGE|CONFIG\..*|PROGRAM\..*)$
    ^BITSTREAM\.GENERAL\.COMPRESS$
    ^BITSTREAM\.CONFIG\.(SPI_BUSWIDTH|SPI_32BIT_ADDR|SPI_FALL_EDGE|EXTMASTERCCLK_EN|UNUSEDPIN)$
    ^BITSTREAM\.CONFIG\.(OVERTEMPSHUTDOWN|CONFIGRATE)$
}
command set_property {-quiet -dict=} -1 {
    set objects [lindex $rest end]
    if {$objects eq "" && ![option -quiet 0]} {
        complain "CRITICAL WARNING" "Common 17-55" "'set_property' expects at least one object."
    }
    foreach {name value} [option -dict [lrange $rest 0 end-1]] {
        if {![regexp -nocase [join $::known_properties |] $name]} {
            fail "Netlist 29-154" "Cannot set property '$name' because the property does not exist"
        }
        foreach object $objects {
            dict set ::properties $object [string toupper $name] $value
        }
    }
}
command get_property {-quiet} 2 {
    return [property [lindex $rest 1] [lindex $rest 0]]
}

proc add_ip {path} {
    set name [file rootname [file tail $path]]
    add_source [list $path] IP
    dict lappend ::project ips $name
    dict set ::properties $name IP_FILE [existing $path]
}
command read_ip {} 1 {
    if {![file writable [existing [lindex $rest 0]]] || [string match ../src/* $rest]} {
        fail "IP_Flow 19-98" "IP '$rest' is locked, as its folder is not Vivado's to write in"
    }
    # An IP that a project made writes its products where that project had them.
    if {[regexp {"gen_directory": "([^"]+)"} [read_file [lindex $rest 0]] - products]} {
        record "products [file normalize [file dirname [lindex $rest 0]]/$products] PWD=[pwd]"
    }
    add_ip [lindex $rest 0]
}
command import_ip {} 1 {
    add_ip [lindex $rest 0]
    dict lappend ::project generated [file rootname [file tail [lindex $rest 0]]]
}
command create_ip {-name= -vendor= -library= -version= -module_name=} 0 {
    write_file [option -module_name].xci [option -name]
    add_ip [option -module_name].xci
}
command get_ips {-quiet -exclude_bd_ips} -1 {
    return [lsearch -all -inline -glob [dict get $::project ips] [lindex [concat $rest *] 0]]
}
command generate_target {} 2 {
    set target [lindex $rest 1]
    set file [expr {[string match *.bd $target] ? $target : [property $target IP_FILE]}]
    # Otherwise it waits for a run of its own, and stays a black box.
    if {"[property $file GENERATE_SYNTH_CHECKPOINT][property $file SYNTH_CHECKPOINT_MODE]" in {false None}} {
        dict lappend ::project generated [file rootname [file tail $target]]
    }
}
