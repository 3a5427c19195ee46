// 8 data bits, no parity, one stop bit. `valid` is high for one clock.
module uart_receiver #(
    parameter CLOCKS_PER_BIT = 104
) (
    input            clk,
    input            line,
    output reg [7:0] data,
    output reg       valid = 0
);
    localparam WIDTH = $clog2(CLOCKS_PER_BIT);

    // Inverted, because flip-flops start at 0 and the idle line is 1.
    reg [1:0] low = 0;
    reg [3:0] bits_left = 0;
    reg [WIDTH-1:0] timer = 0;
    reg middle_of_bit = 0;

    always @(posedge clk) begin
        low           <= {low[0], !line};
        valid         <= 0;
        timer         <= bits_left == 0 || timer == CLOCKS_PER_BIT - 1 ? 0 : timer + 1'b1;
        middle_of_bit <= timer == CLOCKS_PER_BIT / 2 - 2;
        if (bits_left == 0) begin
            if (low[1]) bits_left <= 10;
        end else if (middle_of_bit) begin
            bits_left <= bits_left - 1'b1;
            if (bits_left == 10 && !low[1]) bits_left <= 0;  // a glitch, not a start bit
            else if (bits_left == 1) valid <= !low[1];
            else data <= {!low[1], data[7:1]};
        end
    end
endmodule
