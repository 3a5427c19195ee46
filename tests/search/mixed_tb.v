// Gives the design and its mapped netlist the same random inputs.
module bench;
  reg clk = 0, clear = 0, reset = 0, enable = 0;
  reg [15:0] in = 0;
  wire [123:0] expected, got;
  reg [123:0] was_high = 0, was_low = 0;

  mixed source (.clk(clk), .clear(clear), .reset(reset), .enable(enable), .in(in), .out(expected));
  mapped netlist (.clk(clk), .clear(clear), .reset(reset), .enable(enable), .in(in), .out(got));

  initial begin
    reset = 1;
    #10 clk = 1;
    #10 clk = 0;
    repeat (400) begin
      #1 {enable, in} = $random;
      reset = $random % 16 == 0;
      clear = $random % 32 == 0;
      #10 if (got !== expected) $fatal(1, "at %0t the netlist gives %h, not %h", $time, got, expected);
      was_high = was_high | expected;
      was_low = was_low | ~expected;
      clk = 1;
      #10 clk = 0;
    end
    if (~&(was_high & was_low)) $fatal(1, "some output never changed");
    $display("the outputs agree");
  end
endmodule
