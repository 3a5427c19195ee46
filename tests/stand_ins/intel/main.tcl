#!/usr/bin/env tclsh
# Acts as the program whose name it was called by.

set home [file dirname [file dirname [file normalize [file join [info script] link]]]]
foreach library {common reports images project revisions quartus analyser aoc oneapi afu} {
    source [file join $home lib $library.tcl]
}

set program [file tail $argv0]
record calls [join [list $program {*}$argv]]
$program {*}$argv
