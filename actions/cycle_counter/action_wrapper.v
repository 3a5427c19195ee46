// Registers: 0x00 status, 0x10 action type, 0x14 release, 0x30 scratch, 0x38 cycles since reset.
// OC-Accel fixes the module's name and ports.
module action_wrapper #(
    parameter ID_BITS = 1  // `axi_id_width` under [settings.oc-accel]
) (
    input wire ap_clk, ap_rst_n,
    input wire interrupt_ack,
    output wire interrupt,
    output wire [63:0] interrupt_src,
    output wire [8:0] interrupt_ctx,

    input wire [31:0] s_axi_ctrl_reg_araddr, s_axi_ctrl_reg_awaddr, s_axi_ctrl_reg_wdata,
    input wire [3:0] s_axi_ctrl_reg_wstrb,
    input wire s_axi_ctrl_reg_arvalid, s_axi_ctrl_reg_awvalid, s_axi_ctrl_reg_wvalid,
    input wire s_axi_ctrl_reg_bready, s_axi_ctrl_reg_rready,
    output wire s_axi_ctrl_reg_arready, s_axi_ctrl_reg_awready, s_axi_ctrl_reg_wready,
    output wire [1:0] s_axi_ctrl_reg_bresp, s_axi_ctrl_reg_rresp,
    output reg s_axi_ctrl_reg_bvalid, s_axi_ctrl_reg_rvalid,
    output reg [31:0] s_axi_ctrl_reg_rdata,

    output wire [63:0] m_axi_host_mem_araddr, m_axi_host_mem_awaddr,
    output wire [1:0] m_axi_host_mem_arburst, m_axi_host_mem_awburst,
    output wire [3:0] m_axi_host_mem_arcache, m_axi_host_mem_awcache,
    output wire [ID_BITS-1:0] m_axi_host_mem_arid, m_axi_host_mem_awid,
    output wire [7:0] m_axi_host_mem_arlen, m_axi_host_mem_awlen,
    output wire [1:0] m_axi_host_mem_arlock, m_axi_host_mem_awlock,
    output wire [2:0] m_axi_host_mem_arprot, m_axi_host_mem_awprot,
    output wire [3:0] m_axi_host_mem_arqos, m_axi_host_mem_awqos,
    output wire [3:0] m_axi_host_mem_arregion, m_axi_host_mem_awregion,
    output wire [2:0] m_axi_host_mem_arsize, m_axi_host_mem_awsize,
    output wire [8:0] m_axi_host_mem_aruser, m_axi_host_mem_awuser,
    output wire m_axi_host_mem_arvalid, m_axi_host_mem_awvalid,
    output wire [1023:0] m_axi_host_mem_wdata,
    output wire [127:0] m_axi_host_mem_wstrb,
    output wire [8:0] m_axi_host_mem_wuser,
    output wire m_axi_host_mem_wlast, m_axi_host_mem_wvalid,
    output wire m_axi_host_mem_bready, m_axi_host_mem_rready,
    input wire m_axi_host_mem_arready, m_axi_host_mem_awready, m_axi_host_mem_wready,
    input wire [ID_BITS-1:0] m_axi_host_mem_bid, m_axi_host_mem_rid,
    input wire [1:0] m_axi_host_mem_bresp, m_axi_host_mem_rresp,
    input wire [8:0] m_axi_host_mem_buser, m_axi_host_mem_ruser,
    input wire m_axi_host_mem_bvalid, m_axi_host_mem_rvalid, m_axi_host_mem_rlast,
    input wire [1023:0] m_axi_host_mem_rdata
);
    localparam IDLE = 32'h4, RELEASE = 32'h1;
    reg [31:0] scratch, cycles;

    wire writes = s_axi_ctrl_reg_awvalid && s_axi_ctrl_reg_wvalid && !s_axi_ctrl_reg_bvalid;
    wire reads = s_axi_ctrl_reg_arvalid && !s_axi_ctrl_reg_rvalid;
    assign {s_axi_ctrl_reg_awready, s_axi_ctrl_reg_wready, s_axi_ctrl_reg_arready} = {writes, writes, reads};
    assign {s_axi_ctrl_reg_bresp, s_axi_ctrl_reg_rresp} = 0;

    always @(posedge ap_clk) begin
        cycles <= cycles + 1;
        s_axi_ctrl_reg_bvalid <= writes || (s_axi_ctrl_reg_bvalid && !s_axi_ctrl_reg_bready);
        s_axi_ctrl_reg_rvalid <= reads || (s_axi_ctrl_reg_rvalid && !s_axi_ctrl_reg_rready);
        if (writes && s_axi_ctrl_reg_awaddr[11:0] == 12'h30) scratch <= s_axi_ctrl_reg_wdata;
        if (reads)
            case (s_axi_ctrl_reg_araddr[11:0])
                12'h00: s_axi_ctrl_reg_rdata <= IDLE;
                12'h10: s_axi_ctrl_reg_rdata <= `COUNTER_ACTION_TYPE;
                12'h14: s_axi_ctrl_reg_rdata <= RELEASE;
                12'h30: s_axi_ctrl_reg_rdata <= scratch;
                12'h38: s_axi_ctrl_reg_rdata <= cycles;
                default: s_axi_ctrl_reg_rdata <= 0;
            endcase
        if (!ap_rst_n) {cycles, scratch, s_axi_ctrl_reg_bvalid, s_axi_ctrl_reg_rvalid} <= 0;
    end

    // It neither interrupts nor touches the host's memory.
    assign {interrupt, interrupt_src, interrupt_ctx} = 0;
    assign {m_axi_host_mem_araddr, m_axi_host_mem_awaddr} = 0;
    assign {m_axi_host_mem_arburst, m_axi_host_mem_awburst} = 0;
    assign {m_axi_host_mem_arcache, m_axi_host_mem_awcache} = 0;
    assign {m_axi_host_mem_arid, m_axi_host_mem_awid} = 0;
    assign {m_axi_host_mem_arlen, m_axi_host_mem_awlen} = 0;
    assign {m_axi_host_mem_arlock, m_axi_host_mem_awlock} = 0;
    assign {m_axi_host_mem_arprot, m_axi_host_mem_awprot} = 0;
    assign {m_axi_host_mem_arqos, m_axi_host_mem_awqos} = 0;
    assign {m_axi_host_mem_arregion, m_axi_host_mem_awregion} = 0;
    assign {m_axi_host_mem_arsize, m_axi_host_mem_awsize} = 0;
    assign {m_axi_host_mem_aruser, m_axi_host_mem_awuser} = 0;
    assign {m_axi_host_mem_arvalid, m_axi_host_mem_awvalid} = 0;
    assign m_axi_host_mem_wdata = 0;
    assign m_axi_host_mem_wstrb = 0;
    assign m_axi_host_mem_wuser = 0;
    assign {m_axi_host_mem_wlast, m_axi_host_mem_wvalid} = 0;
    assign {m_axi_host_mem_bready, m_axi_host_mem_rready} = 0;
endmodule
