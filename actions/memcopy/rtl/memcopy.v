// A memory-copy engine behind a serial port.
//
// A command is a letter and three 16-bit numbers, low byte first: source, destination, length.
//   W  store the `length` bytes that follow at `destination`
//   R  send `length` bytes from `source`
//   C  copy `length` bytes from `source` to `destination`
// Each is answered with the CRC-32 of the bytes that it moved, low byte first.
module memcopy #(
    parameter CLOCK_HZ     = 12_000_000,
    parameter BAUD         = 115_200,
    parameter ADDRESS_BITS = 11
) (
    input        clk,
    input        uart_rx,
    output       uart_tx,
    output [1:0] led
);
    localparam CLOCKS_PER_BIT = (CLOCK_HZ + BAUD / 2) / BAUD;
    localparam [1:0] LETTER = 0, NUMBERS = 1, MOVE = 2, ANSWER = 3;

    reg [1:0] state = LETTER;
    reg [2:0] count;
    reg [47:0] numbers;
    reg from_stream, to_stream;
    reg start = 0;

    wire [7:0] received, moved;
    wire [31:0] crc;
    wire received_valid, moved_valid, transmitter_ready, busy;

    assign led = state;

    uart_receiver #(.CLOCKS_PER_BIT(CLOCKS_PER_BIT)) receiver (
        .clk(clk), .line(uart_rx), .data(received), .valid(received_valid)
    );

    copy_engine #(.ADDRESS_BITS(ADDRESS_BITS)) engine (
        .clk(clk), .start(start), .from_stream(from_stream), .to_stream(to_stream),
        .source(numbers[0+:ADDRESS_BITS]), .destination(numbers[16+:ADDRESS_BITS]),
        .length(numbers[32+:16]), .busy(busy),
        .in_data(received), .in_valid(received_valid),
        .out_data(moved), .out_valid(moved_valid), .out_ready(transmitter_ready)
    );

    crc32 checksum (.clk(clk), .clear(start), .data(moved), .valid(moved_valid), .crc(crc));

    uart_transmitter #(.CLOCKS_PER_BIT(CLOCKS_PER_BIT)) transmitter (
        .clk(clk), .line(uart_tx), .ready(transmitter_ready),
        .data(state == ANSWER ? crc[8*count[1:0]+:8] : moved),
        .valid(state == ANSWER || to_stream && moved_valid)
    );

    always @(posedge clk) begin
        start <= 0;
        case (state)
            LETTER: begin
                count       <= 0;
                from_stream <= received == "W";
                to_stream   <= received == "R";
                if (received_valid && (received == "W" || received == "R" || received == "C"))
                    state <= NUMBERS;
            end
            NUMBERS:
            if (received_valid) begin
                numbers <= {received, numbers[47:8]};
                count   <= count + 1'b1;
                if (count == 5) {state, start} <= {MOVE, 1'b1};
            end
            MOVE: begin
                count <= 0;
                if (!busy) state <= ANSWER;
            end
            ANSWER:
            if (transmitter_ready) begin
                count <= count + 1'b1;
                if (count == 3) state <= LETTER;
            end
        endcase
    end
endmodule
