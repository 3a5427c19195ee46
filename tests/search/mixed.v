// A little of everything that a choice of synthesis may touch.
module mixed (input clk, input clear, input reset, input enable, input [15:0] in, output [123:0] out);
  reg [15:0] total = 0;
  reg [4:0] count = 5'd19;
  reg [5:0] gap = 0;
  reg [3:0] held = 0, word = 0;
  reg [1:0] state = 0;
  reg picked = 0, less = 0, twin = 0;

  always @(posedge clk) begin
    if (reset) total <= 16'h00f0;
    else if (enable) total <= total + in;
    if (in[3]) count <= reset ? 5'd3 : count - 1;
    gap <= in[5:0] - total[5:0];
    less <= $signed(in[7:0]) < $signed(total[15:8]);
    twin <= $signed(in[7:0]) < $signed(total[15:8]);
    picked <= total[in[15:12]];
    if (state == 2) word <= in[3:0] ^ held;
    case (state)
      0: if (enable) state <= 1;
      1: state <= less ? 2 : 0;
      default: state <= {count[0], 1'b0};
    endcase
  end

  always @(posedge clk or posedge clear)
    if (clear) held <= 0;
    else if (in[9]) held <= held + gap[3:0];

  reg [7:0] memory[0:15];
  reg [7:0] fetched = 0;
  integer row;
  initial for (row = 0; row < 16; row = row + 1) memory[row] = 17 * row;
  always @(posedge clk) begin
    if (enable) memory[in[3:0]] <= in[15:8];
    fetched <= memory[count[3:0]];
  end

  reg [3:0] on_the_fall = 0;
  always @(negedge clk) on_the_fall <= word + held;

  // No initial value: only the reset makes it known.
  reg [7:0] sum;
  (* keep *) wire [3:0] kept;
  assign kept = in[7:4] ^ word;
  always @(posedge clk) sum <= reset ? 8'h5a : {kept, in[11:8]} + kept + sum[7:4];

  // Chains of logic, for a mapper to balance.
  reg [7:0] check = 8'hff, next_check;
  reg [3:0] first = 0;
  integer i, place;
  always @* begin
    next_check = check;
    for (i = 0; i < 8; i = i + 1) next_check = {next_check[6:0], in[i]} ^ (next_check[7] & total[i] ? 8'h2f : 0);
  end
  always @(posedge clk) begin
    check <= next_check;
    for (place = 0; place < 16; place = place + 1) if (in[place] & total[place]) first <= place;
  end

  // Long adders: one signed with a shorter operand, and a subtraction whose borrow is read.
  reg signed [25:0] drift = 0;
  reg [25:0] rest = 0;
  always @(posedge clk) begin
    drift <= $signed({total[9:0], in}) + $signed(total[11:0]);
    rest <= {in, total[8:0]} - drift[24:0];
  end

  assign out = {drift, rest, check, first, sum, on_the_fall, fetched, total, count, gap, held, word, state, picked, less, twin};
endmodule
