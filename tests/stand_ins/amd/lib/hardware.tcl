# The hardware manager, with one cable to an OC-AD9H7. Nothing is contacted.

set reached 0

proc hardware_command {order name known count body} {
    command $name $known $count "[list reach $name $order]\n$body"
}

proc reach {name order} {
    if {$order > $::reached + 1} {
        fail "Labtoolstcl 44-469" "$name comes too early"
    }
    set ::reached [expr {max($::reached, $order)}]
}

hardware_command 1 open_hw_manager {} 0 {}
hardware_command 2 connect_hw_server {} 0 {}
hardware_command 3 get_hw_targets {-quiet} 1 {
    return [lsearch -all -inline -glob cable/Digilent/210308 [lindex $rest 0]]
}
hardware_command 4 open_hw_target {} 1 {}
hardware_command 5 get_hw_devices {} 0 {
    dict set ::properties xcvu37p_0 {IDCODE_HEX 14B79093 PROGRAM.HW_CFGMEM_BITFILE bridge.bit}
    return xcvu37p_0
}
hardware_command 6 current_hw_device {} 1 {}
hardware_command 6 refresh_hw_device {-update_hw_probes=} 1 {}
command get_cfgmem_parts {} 1 {
    return [lsearch -all -inline mt25qu01g-spi-x1_x2_x4_x8 [lindex $rest 0]]
}
hardware_command 7 create_hw_cfgmem {-hw_device=} 1 {
    if {[lindex $rest 0] eq ""} {
        fail "Labtoolstcl 44-349" "No such configuration memory"
    }
    return cfgmem_0
}
hardware_command 8 create_hw_bitstream {-hw_device=} 1 {}
hardware_command 9 program_hw_devices {} 1 {}
hardware_command 10 program_hw_cfgmem {-hw_cfgmem=} 0 {
    foreach file [concat [property cfgmem_0 PROGRAM.FILES] [property cfgmem_0 PROGRAM.PRM_FILES]] {
        existing $file
    }
    if {[setting STAND_IN_FLASH ""] eq "mismatch" && [property cfgmem_0 PROGRAM.VERIFY] eq "1"} {
        fail "Labtools 27-3144" "Program/Verify Operation failed."
    }
}
hardware_command 2 close_hw_manager {} 0 {}
