// Fades an LED in and out, clocked at 96 MHz from the 12 MHz oscillator.
module pll (
    input        clk,
    output [1:0] led
);
    wire fast, locked;

    // 12 MHz * (DIVF + 1) / 2**DIVQ
    SB_PLL40_CORE #(
        .FEEDBACK_PATH("SIMPLE"),
        .DIVR(4'd0),
        .DIVF(7'd63),
        .DIVQ(3'd3),
        .FILTER_RANGE(3'd1)
    ) multiplier (
        .REFERENCECLK(clk),
        .PLLOUTCORE(fast),
        .LOCK(locked),
        .RESETB(1'b1),
        .BYPASS(1'b0)
    );

    reg [27:0] phase = 0;
    reg [7:0] brightness = 0;
    // The carry out of this sum is high for brightness/256 of the time.
    reg [8:0] sum = 0;

    always @(posedge fast) begin
        phase      <= phase + 1'b1;
        brightness <= phase[27] ? ~phase[26:19] : phase[26:19];
        sum        <= sum[7:0] + brightness;
    end

    assign led = {locked, sum[8]};
endmodule
