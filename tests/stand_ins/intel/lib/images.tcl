# The containers that images come in. Each payload names its seed, so that a test can tell them apart.

proc payload {seed} {
    string repeat "fabric of seed $seed;" 64
}

# A little-endian ELF32 file of type NONE, from a dictionary of sections.
proc elf {sections} {
    set names "\0"
    foreach name [list {*}[dict keys $sections] .shstrtab] {
        dict set name_at $name [string length $names]
        append names $name\0
    }
    dict set sections .shstrtab $names
    set body ""
    set headers [binary format x40]
    dict for {name bytes} $sections {
        set type [expr {$name eq ".shstrtab" ? 3 : 1}]
        set offset [expr {52 + [string length $body]}]
        append headers [binary format i10 \
            [list [dict get $name_at $name] $type 0 0 $offset [string length $bytes] 0 0 1 0]]
        append body $bytes [binary format x[expr {-[string length $bytes] % 4}]]
    }
    set count [dict size $sections]
    set fields [list 1 0 0 [expr {52 + [string length $body]}] 0]
    string cat [binary format a4c3x9s2i5s6 \x7fELF {1 1 1} {0 0} $fields \
        [list 52 0 0 40 [expr {$count + 1}] $count]] $body $headers
}

proc gbs {seed} {
    set interface 00000000-0000-0000-0000-00000000d505
    set metadata "{\"version\": 1, \"afu-image\":\
        {\"interface-uuid\": \"$interface\", \"magic-no\": 488605312}}"
    string cat "XeonFPGA\xb7GBSv001" [binary format i [string length $metadata]] $metadata [payload $seed]
}

proc sof {device seed} {
    set text "SOF\0[binary format i2 {0 3}]"
    foreach {tag bytes} [list 1 "Quartus Prime Compiler [quartus_version]\0" 2 $device\0 17 [payload $seed]] {
        append text [binary format si $tag [string length $bytes]] $bytes
    }
    return $text
}
