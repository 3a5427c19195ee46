// The CRC-32 of Ethernet and zlib, at one byte per clock.
module crc32 (
    input         clk,
    input         clear,
    input  [ 7:0] data,
    input         valid,
    output [31:0] crc
);
    localparam [31:0] POLYNOMIAL = 32'hedb88320;

    reg [31:0] state, next;
    integer i;

    assign crc = ~state;

    always @* begin
        next = state ^ {24'b0, data};
        for (i = 0; i < 8; i = i + 1) next = (next >> 1) ^ (POLYNOMIAL & {32{next[0]}});
    end

    always @(posedge clk)
        if (clear) state <= ~32'b0;
        else if (valid) state <= next;
endmodule
