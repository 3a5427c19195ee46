// Moves `length` bytes from its memory or the input stream, to its memory or the output stream.
// Memory to memory runs at one byte per clock. As with memcpy, the two ranges must not overlap.
module copy_engine #(
    parameter ADDRESS_BITS = 11
) (
    input clk,

    // Read at `start`; the two flags must hold until `busy` falls.
    input                     start,
    input                     from_stream,
    input                     to_stream,
    input  [ADDRESS_BITS-1:0] source,
    input  [ADDRESS_BITS-1:0] destination,
    input  [            15:0] length,
    output                    busy,

    input      [7:0] in_data,
    input            in_valid,
    // Every byte that is moved passes here, wherever it goes.
    output reg [7:0] out_data,
    output reg       out_valid = 0,
    input            out_ready
);
    reg [7:0] memory[0:2**ADDRESS_BITS-1];
    reg [7:0] read_data;
    reg [ADDRESS_BITS-1:0] read_address, write_address;
    reg [15:0] remaining;
    reg running = 0;
    reg fetched = 0;

    wire in_flight = fetched || out_valid;
    wire fetch = running && (from_stream ? in_valid : !to_stream || out_ready && !in_flight);

    assign busy = start || running || in_flight;

    always @(posedge clk) begin
        read_data <= memory[read_address];
        if (out_valid && !to_stream) memory[write_address] <= out_data;
    end

    always @(posedge clk) begin
        fetched   <= fetch;
        out_valid <= fetched;
        out_data  <= from_stream ? in_data : read_data;
        if (out_valid) write_address <= write_address + 1'b1;
        if (fetch) begin
            read_address <= read_address + 1'b1;
            remaining    <= remaining - 1'b1;
            running      <= remaining != 1;
        end
        if (start) begin
            read_address  <= source;
            write_address <= destination;
            remaining     <= length;
            running       <= length != 0;
        end
    end
endmodule
