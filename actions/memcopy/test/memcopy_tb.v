// From the action's folder: iverilog -o tb test/memcopy_tb.v rtl/*.v && vvp tb
module memcopy_tb;
    localparam CLOCKS_PER_BIT = 8;
    localparam [71:0] TEXT = "123456789";
    // The check value that every catalogue of CRCs gives for that text.
    localparam [31:0] TEXT_CRC = 32'hcbf43926;

    reg clk = 0, to_design = 1;
    wire from_design;
    reg [7:0] answers[0:255];
    integer heard = 0, checked = 0, i;

    always #1 clk = !clk;

    memcopy #(.CLOCK_HZ(CLOCKS_PER_BIT), .BAUD(1)) under_test (
        .clk(clk), .uart_rx(to_design), .uart_tx(from_design), .led()
    );

    always @(negedge from_design) begin : listen
        integer n;
        repeat (CLOCKS_PER_BIT / 2) @(negedge clk);
        for (n = 0; n < 8; n = n + 1) begin
            repeat (CLOCKS_PER_BIT) @(negedge clk);
            answers[heard][n] = from_design;
        end
        repeat (CLOCKS_PER_BIT) @(negedge clk);
        if (from_design !== 1) $fatal(1, "no stop bit");
        heard = heard + 1;
    end

    task send(input [7:0] value);
        integer n;
        for (n = 0; n < 10; n = n + 1) begin
            to_design = {1'b1, value, 1'b0} >> n;
            repeat (CLOCKS_PER_BIT) @(negedge clk);
        end
    endtask

    task command(input [7:0] letter, input [15:0] source, destination, length);
        integer n;
        for (n = 0; n < 7; n = n + 1) send({length, destination, source, letter} >> 8 * n);
    endtask

    task expect_byte(input [7:0] value);
        begin
            wait (heard > checked);
            if (answers[checked] !== value)
                $fatal(1, "byte %0d is %h, not %h", checked, answers[checked], value);
            checked = checked + 1;
        end
    endtask

    task expect_crc(input [31:0] value);
        integer n;
        for (n = 0; n < 4; n = n + 1) expect_byte(value >> 8 * n);
    endtask

    initial begin
        repeat (4) @(negedge clk);
        send("?");  // not a command, so ignored
        command("W", 0, 16'h0010, 9);
        for (i = 8; i >= 0; i = i - 1) send(TEXT[8*i+:8]);
        expect_crc(TEXT_CRC);
        command("W", 0, 16'h0405, 1);  // just past where the copy ends
        send(0);
        expect_crc(32'hd202ef8d);

        command("C", 16'h0010, 16'h03fc, 9);
        expect_crc(TEXT_CRC);
        command("C", 16'h0010, 16'h03fd, 0);
        expect_crc(0);

        command("R", 16'h03fc, 0, 9);
        for (i = 8; i >= 0; i = i - 1) expect_byte(TEXT[8*i+:8]);
        expect_crc(TEXT_CRC);
        command("R", 16'h0405, 0, 1);
        expect_byte(0);
        expect_crc(32'hd202ef8d);

        $display("PASS: %0d bytes checked", checked);
        $finish;
    end

    initial #100_000 $fatal(1, "timed out after %0d bytes", heard);
endmodule
