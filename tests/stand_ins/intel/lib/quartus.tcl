# The Quartus programs.

proc is_pro {} {
    expr {[setting STAND_IN_EDITION Lite] eq "Pro"}
}

proc quartus_version {} {
    set release [setting STAND_IN_VERSION [expr {[is_pro] ? "19.2.0" : "18.1.0"}]]
    return "Version $release Build 57 06/24/2019 SJ [setting STAND_IN_EDITION Lite] Edition"
}

proc database {name} {
    file join [expr {[is_pro] ? "qdb" : "db"}] $name
}

proc output {suffix} {
    file join [assigned PROJECT_OUTPUT_DIRECTORY .] $::project.$suffix
}

proc only_in_pro {wanted} {
    if {[is_pro] != $wanted} {
        fail "Error: $::program is not part of this edition" 127
    }
}

# Opens the project, and gives the options, each of which must match `allowed`.
proc begin {words allowed} {
    puts "Info: Command: $::program [join $words]"
    set options [lassign $words name]
    set revision ""
    if {[lindex $options 0] eq "-c"} {
        set options [lassign $options - revision]
    }
    foreach option $options {
        if {![regexp "^--($allowed|write_settings_files=off)$" $option]} {
            fail "Error (23024): Unknown argument \"$option\"" 3
        }
    }
    open_project $name -revision $revision
    return $options
}

proc quartus_sh {args} {
    if {$args eq "--version"} {
        puts "Quartus Prime Shell\n[quartus_version]\nCopyright (C) 2019  Intel Corporation. All rights\
            reserved."
    } elseif {[llength $args] >= 2 && [lindex $args 0] eq "-t"} {
        run_project_script [lindex $args 1] [lrange $args 2 end]
    } elseif {[regexp {^--tcl_eval get_part_info -(sip|highspeed)_tile \w+$} $args]} {
        puts [expr {[has_f_tile [lindex $args end]] ? "{F-Tile}" : "{P-Tile}"}]
    } else {
        fail "Error (23024): Unknown arguments $args" 3
    }
}

proc has_f_tile {part} {
    string match AGI* $part
}

proc quartus_tlg {args} {
    only_in_pro 1
    begin $args read_settings_files=on
    spill support_logic/${::project}_auto_tiles.sv "// support logic\n"
}

proc quartus_cdb {args} {
    only_in_pro 0
    begin $args merge=on
    slurp [database netlist]
    spill [database merged] ""
    puts "Info: Quartus Prime Partition Merge was successful. 0 errors, 0 warnings"
}

proc generate_ip {path} {
    spill [file rootname $path]/synthesis/[file rootname [file tail $path]].v "// made from [slurp $path]"
}

proc quartus_ipgenerate {args} {
    only_in_pro 1
    begin $args run_default_mode_op
    foreach assignment [concat [all_assigned IP_FILE] [all_assigned QSYS_FILE]] {
        generate_ip [lindex $assignment 1]
    }
}

proc quartus_map {args} {
    only_in_pro 0
    begin $args {effort=(auto|fast)}
    # The Standard edition generates Platform Designer systems itself.
    foreach assignment [all_assigned QSYS_FILE] {
        generate_ip [lindex $assignment 1]
    }
    synthesise
}

proc quartus_syn {args} {
    only_in_pro 1
    begin $args recompile=off
    synthesise
}

proc check_generated_ip {} {
    if {[has_f_tile [assigned DEVICE]] && ![file exists support_logic/${::project}_auto_tiles.sv]} {
        fail "Error: the support logic of the F-Tile has not been generated" 3
    }
    foreach assignment [concat [all_assigned IP_FILE] [all_assigned QSYS_FILE]] {
        if {[is_pro] && ![file isdirectory [file rootname [lindex $assignment 1]]]} {
            fail "Error (16556): The synthesis RTL for [lindex $assignment 1] has not been generated." 3
        }
    }
}

proc synthesise {} {
    record_surroundings
    check_generated_ip
    spill [database netlist] [elaborate]
    spill [database folder] [pwd]
    if {[string match *evaluation_core* [slurp [database netlist]]]} {
        puts "Warning (12188): OpenCore Plus Hardware Evaluation feature is turned on for the following cores"
    }
    puts "Info: Quartus Prime Synthesis was successful. 0 errors, 0 warnings"
}

proc quartus_fit {args} {
    set stages [expr {[is_pro] && ![setting STAND_IN_NO_STAGES 0] ? "|plan|place|route|retime|finalize" : ""}]
    set options [begin $args "seed=\\d{1,10}|effort=(standard|auto|fast)$stages"]
    set stages [lsearch -all -inline -regexp $options {^--(plan|place|route|retime|finalize)$}]
    set moved [expr {[file exists [database folder]] && [slurp [database folder]] ne [pwd]}]
    if {![file exists [database netlist]] || ($moved && [setting STAND_IN_FIXED_DATABASE 0])} {
        fail [unsuccessful Fitter [message not_synthesised]] 3
    }
    set netlist [slurp [database netlist]]
    # An HPS is a partition of its own.
    if {![is_pro] && [string match *_hps* $netlist] && ![file exists [database merged]]} {
        fail [unsuccessful Fitter [message unmerged]] 3
    }
    if {"--retime" in $stages && ![regexp {^(1S|AG)} [assigned DEVICE]]} {
        fail "Error: this family has no retiming stage" 3
    }
    check_generated_ip
    set seed [assigned SEED 1]
    regexp -- {--seed=(\d+)} $options - seed
    if {$stages eq "" || "--place" in $stages} {
        place $seed [expr {[lindex [outcome $seed] 0] in {unroutable hang lost}}]
    } elseif {![file exists [database placed]] || [slurp [database placed]] != $seed} {
        fail "Error: there is no placed snapshot" 3
    }
    if {$stages eq "" || "--route" in $stages} {
        record routes "seed $seed"
        stop_on_fault $seed
        puts "Info (170193): Fitter routing operations beginning"
    }
    if {$stages eq "" || "--finalize" in $stages} {
        spill [database seed] $seed
    }
    spill [output fit.summary] [fit_summary Successful]
    puts "Info: Quartus Prime Fitter was successful. 0 errors, 0 warnings"
}

proc stop_on_fault {seed} {
    set fault [fitter_fault [lindex [outcome $seed] 0]]
    if {$fault ne ""} {
        spill [output fit.summary] [fit_summary Failed]
        fail [unsuccessful Fitter $fault] 3
    }
}

proc place {seed fails_in_routing} {
    # The real fitter rewrites the database, which must not reach another seed's copy.
    if {[string match "*fitted*" [slurp [database netlist]]] \
        || !([file attributes [database netlist] -permissions] & 0o200)} {
        fail "Error: the database is read-only, or another fit has used it" 3
    }
    spill [database netlist] "\n// fitted" ab
    record fits "seed $seed threads [assigned NUM_PARALLEL_PROCESSORS ALL] placement\
        [assigned PLACEMENT_EFFORT_MULTIPLIER 1]"
    record modes [assigned OPTIMIZATION_MODE BALANCED]
    set ports [ports_of [slurp [database netlist]]]
    set unplaced [llength [lmap port $ports {expr {[assigned_to LOCATION $port] eq "" ? $port : [continue]}}]]
    if {$unplaced} {
        puts "Critical Warning ([expr {[is_pro] ? 12677 : 169085}]): No exact pin location assignment(s) for\
            $unplaced pins of [llength $ports] total pins. For the list of pins please refer to the I/O\
            Assignment Warnings table in the fitter report."
    }
    puts "Info (170191): Fitter placement operations beginning"
    if {!$fails_in_routing} {
        stop_on_fault $seed
    }
    spill [database placed] $seed
}

proc fitted_seed {} {
    if {![file exists [database seed]]} {
        fail "Error: Fitter (quartus_fit) failed or was not run." 3
    }
    slurp [database seed]
}

# Runs the SDC files, and gives each clock's period and target by name. A collection is a list.
# Only a fitted design has pins.
proc read_constraints {netlist} {
    interp create sdc
    sdc eval [list set netlist $netlist]
    sdc eval {
        set clocks {}
        proc get_ports {args} {
            set name [lindex $args end]
            if {[regexp "\\m[lindex [split $name {[}] 0]\\M" $::netlist]} {
                return [list $name]
            } elseif {"-nowarn" ni $args} {
                ignored 332174 filter "$name could not be matched with a port"
            }
        }
        proc get_pins {name} {
            if {[string match "*// fitted*" $::netlist]} {
                return [list $name]
            }
            ignored 332174 filter "$name could not be matched with a pin"
        }
        proc ignored {id what why} {
            set frame [info frame -2]
            set line [dict get $frame line]
            puts "Warning ($id): Ignored $what at [file tail [info script]]($line): $why File:\
                [file normalize [info script]] Line: $line"
        }
        proc get_nets {args} {}
        proc get_collection_size {collection} {llength $collection}
        proc foreach_in_collection {name collection body} {uplevel [list foreach $name $collection $body]}
        proc all_clocks {} {dict keys $::clocks}
        proc get_clock_info {flag clock} {lrange [dict get $::clocks $clock] 1 1}
        proc get_node_info {flag node} {return $node}
        proc get_clocks {pattern} {dict keys $::clocks $pattern}
        # Exceptions and the delays of ports change no slack here.
        foreach name {false_path multicycle_path max_delay min_delay clock_groups input_delay output_delay} {
            proc set_$name {args} {
                if {"" in $args} {
                    ignored 332049 [lindex [info level 0] 0] "Argument is an empty collection"
                }
            }
        }
        proc derive_pll_clocks {} {}
        proc derive_clock_uncertainty {} {}
        proc create_clock {args} {
            set options [lrange $args 0 end-1]
            set target [lindex $args end 0]
            if {$target eq ""} {
                ignored 332049 create_clock "Argument <targets> is an empty collection"
            }
            # The first clock on a target stays, unless the new one has its name.
            set holder [lsearch -inline -exact -index 1 \
                [lmap {name clock} $::clocks {list $name [lindex $clock 1]}] $target]
            if {$target ne "" && [lindex $holder 0] in [list "" [dict get $options -name]]} {
                dict set ::clocks [dict get $options -name] \
                    [list [expr {double([dict get $options -period])}] $target]
            }
        }
    }
    foreach assignment [all_assigned SDC_FILE] {
        if {[catch {sdc eval [list source [lindex $assignment 1]]} message]} {
            fail "Error (332000): $message" 3
        }
    }
    sdc eval {set clocks}
}

proc quartus_sta {args} {
    if {[lindex $args 0] eq "-t"} {
        return [run_analyser_script [lindex $args 1] [lrange $args 2 end]]
    }
    set options [begin $args {multicorner=on|mode=finalize|do_report_timing|post_map|snapshot=placed}]
    if {"--mode=finalize" in $options} {
        only_in_pro 1
    }
    if {"--post_map" in $options} {
        only_in_pro 0
        # Estimates that no fit bears out.
        set kind setup
    } elseif {"--snapshot=placed" in $options} {
        only_in_pro 1
        # The miss that routing will leave, or else a pass, whatever the real outcome.
        lassign [outcome [slurp [database placed]]] kind figure
        set figure [expr {$kind eq "lost" ? -3.0 : $figure}]
        set kind [expr {$kind in {setup lost} ? "setup" : "met"}]
    } else {
        lassign [outcome [fitted_seed]] kind figure
    }
    if {$kind eq "setup" && [info exists figure] && $figure < 0} {
        set ::setup_miss $figure
    }
    set netlist [slurp [database netlist]]
    set clocks [read_constraints $netlist]
    foreach clock [dict values $clocks] {
        if {1000.0 / [lindex $clock 0] > [setting STAND_IN_FASTEST_MHZ 1e9]} {
            set kind setup
        }
    }
    set unconstrained [lsort -unique [lmap {- name} \
        [regexp -all -inline {(?:posedge |rising_edge\()(\w+)} $netlist] {
        expr {[lsearch -exact -index 1 [dict values $clocks] $name] < 0 ? $name : [continue]}
    }]]
    set messages {}
    if {$clocks eq ""} {
        lappend messages {Info (332142): No user constrained base clocks found in the design. Calling \
            "derive_clocks -period 1.0"}
        foreach name $unconstrained {
            lappend messages "    Info (332105): create_clock -period 1.000 -name $name $name"
            dict set clocks $name [list 1.0 $name]
        }
        lassign {setup {}} kind unconstrained
    }
    foreach name $unconstrained {
        lappend messages "Warning (332060): Node: $name was determined to be a clock but was found without an\
            associated clock assignment."
    }
    if {"--post_map" ni $options && "--snapshot=placed" ni $options} {
        record clocks $clocks
    }
    set corners [list $::slow_corner]
    if {"--multicorner=on" in $options || [assigned TIMING_ANALYZER_MULTICORNER_ANALYSIS ON]} {
        lappend corners $::fast_corner
    }
    set records [timing_records $kind [dict keys $clocks] $corners]
    if {[failing $records] ne ""} {
        lappend messages "Critical Warning (332148): Timing requirements not met"
    }
    puts [join $messages \n]
    if {$kind eq "crash"} {
        spill [output sta.summary] [string range [sta_summary $records] 0 230]
        fail "Internal Error: Sub-system: STA, File: /quartus/tsm/sta/sta_report.cpp, Line: 1" 2
    } elseif {$kind ne "silent"} {
        spill [output sta.summary] [sta_summary $records]
        spill [output sta.rpt] [sta_report $records $clocks $unconstrained $messages]
    }
}

proc quartus_asm {args} {
    begin $args read_settings_files=on
    set kind [lindex [outcome [fitted_seed]] 0]
    if {$kind in {evaluation no_image}} {
        puts "[message $kind]\nInfo: Quartus Prime Assembler was successful. 0 errors, 2 warnings"
        return
    }
    if {[string match *evaluation_core* [slurp [database netlist]]] && ![setting STAND_IN_IP_LICENCE 0]} {
        spill [file rootname [output sof]]_time_limited.sof [sof [assigned DEVICE] [fitted_seed]]
        return
    }
    spill [output sof] [sof [assigned DEVICE] [fitted_seed]]
    if {[string match 10M* [assigned DEVICE]]} {
        spill [output pof] "POF\0[payload [fitted_seed]]"
    }
}

proc convert {words is_for_newest_families} {
    if {![regexp {^-c (?:-o bitstream_compression=on )?(\S+\.sof) (\S+\.rbf)$} [join $words] - from to]} {
        fail "Error (23024): Unknown arguments $words" 3
    }
    set image [slurp $from]
    if {[regexp {\0(1S|AG)[A-Z]} $image] != $is_for_newest_families} {
        fail "Error: $::program does not support this device" 3
    }
    regexp {fabric of seed (\d+)} $image - seed
    spill $to "[string repeat \xff 128]\x6a\x6a\x6a\x6a[payload $seed]"
}

proc quartus_cpf {args} {
    convert $args 0
}

proc quartus_pfg {args} {
    only_in_pro 1
    convert $args 1
}
