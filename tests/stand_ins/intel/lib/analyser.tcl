# The Timing Analyzer's Tcl commands. A fit that misses setup has one failing path, in the slow corner.

set analyser_stage closed
set slow_cells [list {core:core|count[0]} {core:core|Add0~1} {core:core|count[31]}]

proc run_analyser_script {path arguments} {
    run_project_script /dev/null $arguments
    foreach command {
        create_timing_netlist read_sdc get_available_operating_conditions set_operating_conditions
        update_timing_netlist get_timing_paths report_timing get_path_info get_point_info get_node_info
        get_cell_info get_name_info
    } {
        project_script alias $command $command
    }
    project_script alias get_collection_size llength
    run_project_script $path
}

proc advance_analyser {from to} {
    if {$::analyser_stage ni $from} {
        error "the timing netlist is $::analyser_stage, and must be one of: $from"
    }
    set ::analyser_stage $to
}

proc create_timing_netlist {} {
    advance_analyser closed created
    lassign [outcome [fitted_seed]] ::analysed_outcome figure
    set ::setup_miss [expr {$figure < 0 ? $figure : $::setup_miss}]
    spill [output sta.rpt] "Timing Analyzer report for a script\n"
    if {[setting STAND_IN_SLOW_LINE {}] eq "crash"} {
        fail "Internal Error: Sub-system: STA, File: /quartus/tsm/sta/sta_tcl.cpp, Line: 1" 2
    }
}

proc read_sdc {} {
    advance_analyser created constrained
    set ::analysed_clock [lindex [read_constraints [slurp [database netlist]]] 0]
}

proc get_available_operating_conditions {} {
    list $::slow_corner $::fast_corner
}

proc set_operating_conditions {corner} {
    advance_analyser {constrained updated} constrained
    set ::analysed_corner $corner
}

proc update_timing_netlist {} {
    advance_analyser constrained updated
}

proc get_timing_paths {args} {
    advance_analyser updated updated
    set known {^-(setup|hold|recovery|removal) -less_than_slack 0 -npaths \d+ -nworst 1 -detail path_only$}
    if {![regexp $known $args - check]} {
        error "unknown arguments $args"
    }
    if {"$check $::analysed_outcome $::analysed_corner" eq "setup setup $::slow_corner"} {
        return path
    }
}

proc report_timing {args} {
    if {[lrange $args end-2 end-1] ne "-append -file" || [get_timing_paths {*}[lrange $args 0 end-3]] eq ""} {
        error "unknown arguments $args"
    }
    lassign $::slow_cells from - to
    set text "Report Timing: Found 1 setup paths (1 violated).  Worst case slack is $::setup_miss \n\n"
    append text "Path #1: Setup slack is $::setup_miss (VIOLATED)\n"
    append text [panel "Path Summary" {Property Value} [list [list "From Node" $from] [list "To Node" $to] \
        [list "Launch Clock" $::analysed_clock] [list "Latch Clock" $::analysed_clock]]]
    append text [panel "Data Arrival Path" {Incr Type Fanout Element} [list \
        [list 0.200 uTco 1 $from] {0.000 CELL 40 {core|count[0]|q}} {0.500 IC 1 core|Add0~1|dataa} \
        {2.000 CELL 1 core|Add0~1|sumout} {0.100 IC 1 {core|count[31]|d}} [list 0.050 CELL 1 $to]]]
    spill [lindex $args end] $text ab
}

# Declares a command that takes one of `flags` and an object.
proc query {name flags body} {
    # tclint-disable-next-line command-args
    proc $name {flag object} "if {\$flag ni {$flags}} {error \"unknown option \$flag\"}\n$body"
}

query get_path_info -arrival_points {return [list launch {*}$::slow_cells]}
query get_point_info -node {return $object}
query get_node_info -cell {expr {$object in $::slow_cells ? $object : [error "no such node"]}}
query get_cell_info {-name -name_obj} {return $object}

proc get_name_info {flag what cell} {
    if {"$flag $what" ne "-info file_location"} {
        error "unknown option $flag $what"
    }
    foreach {file line} [setting STAND_IN_SLOW_LINE {}] {
        if {$cell eq [lindex $::slow_cells 1]} {
            return "[file normalize src/$file]($line)"
        }
    }
}
