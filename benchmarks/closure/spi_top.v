// Puts registers around PicoSoC's flash controller, so that it needs three pins and all of it is timed.
module spi_top (input clk, input uart_rx, output reg uart_tx);
  reg [65:0] in;
  wire [34:0] out;
  reg [34:0] held;

  reg [3:0] boot = 0;
  wire booted = &boot;

  always @(posedge clk) begin
    if (!booted) boot <= boot + 1;
    in <= {in, uart_rx};
    held <= out ^ {held, 1'b0};
    uart_tx <= held[34];
  end

  spimemio flash (
      .clk(clk), .resetn(in[0] && booted), .valid(in[1]), .addr(in[25:2]),
      .cfgreg_we(in[29:26]), .cfgreg_di(in[61:30]),
      .flash_io0_di(in[62]), .flash_io1_di(in[63]), .flash_io2_di(in[64]), .flash_io3_di(in[65]),
      .ready(out[0]), .rdata(out[32:1]), .flash_csb(out[33]), .flash_clk(out[34]));
endmodule
