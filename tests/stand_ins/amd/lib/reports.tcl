# Reports, laid out as Vivado 2020.2 lays them out.

proc write_report {command title body} {
    upvar given given
    need_stage $command {Synthesized Optimized Placed Routed}
    set rule [string repeat - 80]
    write_file [option -file] "Copyright 1986-2020 Xilinx, Inc. All Rights Reserved.
$rule
| Tool Version : Vivado v.2020.2 (lin64) Build 3064766 (stand-in)
| Command      : $command $given
| Design       : [dict get $::design top]
| Device       : [dict get $::design part]
| Design State : [dict get $::design stage]
$rule

$title

$body
"
}

proc section {title body} {
    set rule [string repeat - 96]
    return "$rule\n| $title\n| [string repeat - [string length $title]]\n$rule\n\n$body\n\n\n"
}

# Names are aligned left in the first `names` columns, and numbers right.
proc table {headings rows names} {
    set lines {}
    foreach row [list $headings [lmap heading $headings {regsub -all . $heading -}] {*}$rows] {
        set line ""
        set column 0
        foreach cell $row {
            append line [format [expr {[incr column] <= $names ? "%-24s  " : "%22s  "}] $cell]
        }
        lappend lines $line
    }
    return [join $lines \n]
}

proc path_details {clock kind slack} {
    set state [expr {$slack < 0 ? "VIOLATED" : "MET"}]
    return "Slack ($state) :        ${slack}ns  (required time - arrival time)
  Source:                 core/count_reg\[0\]/C
  Destination:            core/count_reg\[31\]/D
                            (rising edge-triggered cell FDRE clocked by $clock  {rise@0.000ns})
  Path Group:             $clock
  Path Type:              $kind
                         net (fo=1, routed)           0.512     1.204    core/count\[0\]\n\n"
}

proc no_clock {} {
    set lines [lmap source [unclocked_sources] {
        string cat " There are 24 register/latch pins with no clock driven by root clock pin: $source (HIGH)"
    }]
    set title "1. checking no_clock ([expr {24 * [llength $lines]}])"
    if {$lines eq ""} {
        lappend lines " There are 0 register/latch pins with no clock."
    }
    set contents "Table of Contents\n-----------------\n$title\n\n"
    return "$contents$title\n[regsub -all . $title -]\n[join $lines \n\n]\n\n\n"
}

command check_timing {-file= -override_defaults=} 0 {
    if {[option -override_defaults] ne "no_clock"} {
        fail "Common 17-165" "check_timing knows only the check no_clock here"
    }
    write_report check_timing "check_timing report" [no_clock]
}

# For each slack: itself, the total, and the failing and all endpoints.
proc slack_cells {args} {
    concat {*}[lmap slack $args {list $slack [expr {$slack < 0 ? $slack : "0.000"}] [expr {$slack < 0}] 100}]
}

command report_timing_summary {-file= -delay_type= -max_paths=} 0 {
    foreach clock [get_clocks] {
        if {[uncertainty set $clock] != [uncertainty own $clock]} {
            fail "Timing 38-0" "sign-off is not against the design's own clock uncertainty"
        }
    }
    set hold [hold_slack]
    set pulse [expr {[missed] eq "pulse" ? "-0.250" : "0.500"}]
    set cells [slack_cells [setup_slack] $hold $pulse]
    set headings {}
    foreach {worst total} {WNS TNS WHS THS WPWS TPWS} {
        lappend headings $worst\(ns) $total\(ns) "$total Failing Endpoints" "$total Total Endpoints"
    }
    set failed [expr {min([setup_slack], $hold, $pulse) < 0}]
    set sentence "All user specified timing constraints are met."
    if {$failed} {
        set sentence "Timing constraints are not met."
    }
    lassign {} waveforms rows details
    foreach clock [dict values [dict get $::design clocks]] {
        lassign $clock name period
        set waveform [format "{0.000 %.3f}" [expr {$period / 2.0}]]
        lappend waveforms [list $name $waveform [format %.3f $period] [format %.3f [expr {1000.0 / $period}]]]
        lappend rows [list $name {*}[slack_cells [setup_slack $name] $hold $pulse]]
        append details "From Clock:  $name\n  To Clock:  $name\n\nMax Delay Paths\n"
        append details [path_details $name "Setup (Max at Slow Process Corner)" [setup_slack $name]]
        append details "Min Delay Paths\n"
        append details [path_details $name "Hold (Min at Fast Process Corner)" $hold]
    }
    if {$rows eq ""} {
        set cells [lrepeat 12 NA]
        set sentence "There are no user specified timing constraints."
    }
    set body [section "Timer Settings" "  Enable Multi Corner Analysis               :  Yes"]
    append body "check_timing report\n\n[no_clock]"
    append body [section "Design Timing Summary" "[table $headings [list $cells] 0]\n\n\n$sentence"]
    append body [section "Clock Summary" [table {Clock Waveform(ns) Period(ns) Frequency(MHz)} $waveforms 4]]
    append body [section "Intra Clock Table" [table [list Clock {*}$headings] $rows 1]]
    set crossing [list "From Clock" "To Clock" {*}[lrange $headings 0 7]]
    append body [section "Inter Clock Table" [table $crossing {} 2]]
    append body [section "Other Path Groups Table" [table [list "Path Group" {*}$crossing] {} 3]]
    append body [section "Timing Details" $details]
    write_report report_timing_summary "Timing Summary Report" $body
}
command report_route_status {-file=} 0 {
    set errors [expr {[missed] eq "route" || [dict get $::design stage] ne "Routed" ? 7 : 0}]
    set rule "   ------------------------------------------- : ----------- :"
    write_file [option -file] [format "Design Route Status
                                               :      # nets :
$rule
   # of logical nets.......................... :         120 :
       # of routable nets..................... :         100 :
           # of fully routed nets............. : %11d :
       # of nets with routing errors.......... : %11d :
$rule\n\n" [expr {100 - $errors}] $errors]
}
command report_bus_skew {-file=} 0 {
    set body "No bus skew constraints\n"
    if {[missed] eq "skew"} {
        set body "1. Bus Skew Report Summary\n--------------------------\n\n"
        set headings {Id Position From To Corner Requirement(ns) Actual(ns) Slack(ns)}
        append body [table $headings {{1 10 write_pointer read_pointer Slow 2.000 2.090 -0.090}} 5]
        append body "\n\n\n2. Bus Skew Report Per Constraint\n---------------------------------\n\nId: 1\n\n"
        append body "Slack (VIOLATED) :        -0.090ns  (requirement - actual skew)\n"
    }
    write_report report_bus_skew "Bus Skew Report" $body
}
command report_drc {-file= -ruledeck= -checks=} 0 {
    set violations [port_violations]
    if {[option -checks] ne ""} {
        set violations [lmap found $violations {
            expr {[lindex $found 0] in [option -checks] ? $found : [continue]}
        }]
    } elseif {[missed] eq "drc"} {
        lappend violations {MDRV-1 Error "Multiple Driver Nets" "Net led has multiple drivers."}
    }
    set rule "+--------+------------------+----------------------------+------------+\n"
    set body "1. REPORT SUMMARY\n-----------------\n             Violations found: [llength $violations]\n"
    append body $rule "| Rule   | Severity         | Description                | Violations |\n" $rule
    set details ""
    foreach violation $violations {
        append body [format "| %s | %-16s | %-26s | 1          |\n" {*}[lrange $violation 0 2]]
        append details [format "%s#1 %s\n%s  \n%s\nRelated violations: <none>\n\n" {*}$violation]
    }
    append body $rule "\n2. REPORT DETAILS\n-----------------\n" $details
    write_report report_drc "Report DRC" $body
}
command report_utilization {-file=} 0 {
    set rule "+----------------+------+-------+-----------+-------+"
    write_report report_utilization "Utilization Design Information" "1. CLB Logic\n------------\n
$rule
|    Site Type   | Used | Fixed | Available | Util% |
$rule
| CLB LUTs       |  208 |     0 |     20800 |  1.00 |
| CLB Registers  |  416 |     0 |     41600 |  1.00 |
| Block RAM Tile |    1 |     0 |        50 |  2.00 |
$rule\n"
}

# The one slow path goes through a cell whose line STAND_IN_SLOW_LINE gives.
command get_cells {-quiet -of_objects=} 0 {
    if {[option -of_objects] ne "path"} {
        fail "Common 17-165" "get_cells knows only the cells of a timing path here"
    }
    dict set ::properties core/sum_i_1 {NAME core/sum_i_1}
    foreach {file line} [setting STAND_IN_SLOW_LINE {}] {
        dict set ::properties core/sum_i_1 FILE_NAME [file normalize ../src/$file]
        dict set ::properties core/sum_i_1 LINE_NUMBER $line
    }
    return core/sum_i_1
}
command report_timing {-quiet -of_objects= -file=} 0 {
    set rule "  [string repeat - 67]    [string repeat - 19]"
    set details [path_details [lindex [get_clocks] 0] "Setup (Max at Slow Process Corner)" [setup_slack]]
    write_report report_timing "Timing Report" "[join [lrange [split $details \n] 0 5] \n]

    Location             Delay type                Incr(ns)  Path(ns)    Netlist Resource(s)
$rule
    SLICE_X0Y0           FDRE (Prop_fdre_C_Q)         0.456     0.456 r  core/count_reg\[0\]/Q
                         net (fo=40, routed)          0.512     0.968    core/count\[0\]
    SLICE_X0Y1           LUT6 (Prop_lut6_I0_O)        0.124     1.092 r  core/sum_i_1/O
                         net (fo=1, routed)           2.000     3.092    core/sum_i_1_n_0
    SLICE_X0Y2           FDRE                                         r  core/count_reg\[31\]/D
$rule"
}
