# Block designs. Cells and ports must exist; the pins of AMD's IP are not known here.

set block {}

proc block_objects {kind names} {
    foreach name $names {
        if {[lindex [split $name /] 0] ni [dict get $::block $kind]} {
            fail "BD 5-232" "No $kind matched '$name'"
        }
    }
    return $names
}

command create_bd_design {} 1 {
    set ::block [dict create name [lindex $rest 0] cells {} ports {} modules {}]
}
command create_bd_cell {-type= -vlnv= -reference=} 1 {
    if {[option -type] eq "module"} {
        if {[property project SOURCE_MGMT_MODE] ne "All"} {
            fail "filemgmt 56-176" "Module references are not supported in manual compile order mode"
        }
        dict lappend ::block modules [option -reference]
    } elseif {![string match xilinx.com:ip:* [option -vlnv]]} {
        fail "BD 5-390" "IP definition not found for VLNV: [option -vlnv]"
    }
    dict lappend ::block cells [lindex $rest 0]
    return [lindex $rest 0]
}
command create_bd_port {-dir= -type= -freq_hz=} 1 {
    dict lappend ::block ports [lindex $rest 0]
    return [lindex $rest 0]
}
foreach {name kind} {get_bd_cells cells get_bd_pins cells get_bd_intf_pins cells get_bd_ports ports} {
    command $name {} 1 "block_objects $kind \[lindex \$rest 0\]"
}
command connect_bd_net {} -1 {}
command connect_bd_intf_net {} 2 {}
command assign_bd_address {} 0 {}
command validate_bd_design {} 0 {}
command save_bd_design {} 0 {
    write_file [dict get $::block name].bd $::block
    add_source [dict get $::block name].bd BD
}
command read_bd {} 1 {
    add_source $rest BD
}
command make_wrapper {-top -files=} 0 {
    set saved [read_file [option -files]]
    set name [dict get $saved name]
    set ports [join [lmap port [dict get $saved ports] {string cat "input $port"}] ", "]
    set cells [lmap module [concat $name [dict get $saved modules]] {string cat "$module ${module}_i ();"}]
    write_file ${name}_wrapper.v "module ${name}_wrapper ($ports); [join $cells] endmodule\n"
    return [list [file normalize ${name}_wrapper.v]]
}
