# The action without OpenCAPI, for bring-up: a JTAG master reaches its registers and one HBM stack,
# and all three of its memory ports go to that stack.

proc add_cell {name type {settings {}}} {
    set cell [create_bd_cell -type ip -vlnv xilinx.com:ip:$type $name]
    dict for {key value} $settings {
        set_property CONFIG.$key $value $cell
    }
}

create_bd_design shell
create_bd_cell -type module -reference hls_action action
add_cell clocks clk_wiz {
    PRIM_SOURCE Differential_clock_capable_pin PRIM_IN_FREQ 300 USE_RESET false
    CLKOUT1_REQUESTED_OUT_FREQ 200 CLKOUT2_USED true CLKOUT2_REQUESTED_OUT_FREQ 100
}
add_cell resets proc_sys_reset
add_cell jtag jtag_axi {M_AXI_ADDR_WIDTH 64}
add_cell bus smartconnect {NUM_SI 4 NUM_MI 2}
set hbm {USER_HBM_DENSITY 4GB USER_APB_EN false USER_CLK_SEL_LIST0 AXI_00_ACLK}
for {set port 1} {$port < 16} {incr port} {
    lappend hbm [format USER_SAXI_%02d $port] false
}
add_cell hbm hbm $hbm

foreach side {p n} {
    connect_bd_net [create_bd_port -dir I freerun_clk_$side] [get_bd_pins clocks/clk_in1_$side]
}
foreach net {
    {clocks/clk_out1 action/ap_clk jtag/aclk bus/aclk hbm/AXI_00_ACLK resets/slowest_sync_clk}
    {clocks/clk_out2 hbm/HBM_REF_CLK_0 hbm/APB_0_PCLK}
    {clocks/locked resets/ext_reset_in hbm/APB_0_PRESET_N}
    {resets/peripheral_aresetn action/ap_rst_n jtag/aresetn bus/aresetn hbm/AXI_00_ARESET_N}
} {
    connect_bd_net {*}[get_bd_pins $net]
}
foreach {master slave} {
    jtag/M_AXI bus/S00_AXI
    action/m_axi_host_mem bus/S01_AXI
    action/m_axi_card_hbm_p0 bus/S02_AXI
    action/m_axi_card_hbm_p1 bus/S03_AXI
    bus/M00_AXI hbm/SAXI_00
    bus/M01_AXI action/s_axi_ctrl_reg
} {
    connect_bd_intf_net [get_bd_intf_pins $master] [get_bd_intf_pins $slave]
}
assign_bd_address
validate_bd_design
save_bd_design

set top shell_wrapper
