// 8 data bits, no parity, one stop bit. `valid` is taken while `ready` is high.
module uart_transmitter #(
    parameter CLOCKS_PER_BIT = 104
) (
    input       clk,
    input [7:0] data,
    input       valid,
    output reg  ready = 1,
    output      line
);
    localparam WIDTH = $clog2(CLOCKS_PER_BIT);

    reg [8:0] frame = 9'h1ff;
    reg [3:0] bits_left = 0;
    reg [WIDTH-1:0] timer = 0;
    reg end_of_bit = 0;

    assign line = frame[0];

    always @(posedge clk) begin
        timer      <= ready || end_of_bit ? 0 : timer + 1'b1;
        end_of_bit <= timer == CLOCKS_PER_BIT - 2;
        if (ready) begin
            bits_left <= 9;
            if (valid) {frame, ready} <= {data, 2'b00};
        end else if (end_of_bit) begin
            frame     <= {1'b1, frame[8:1]};
            bits_left <= bits_left - 1'b1;
            ready     <= bits_left == 0;
        end
    end
endmodule
