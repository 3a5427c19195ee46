SHELL = /bin/bash
export SNAP_ROOT = $(abspath ..)
include ../.snap_config.cflags ../.snap_config.sh ../snap_env.sh

synth image:
	../snap_env
	git describe --all HEAD
	echo "make $@" >> $$STAND_IN_DIR/calls.log
	mkdir -p logs build/{Checkpoints,Images}
	$(MAKE) -C $(ACTION_ROOT) hw
	[ $(HLS_SUPPORT) = FALSE ] || $(MAKE) -C $(ACTION_ROOT)/hw vhdl
	cc -E -P -xc $(SNAP_CFLAGS) hdl/top.v_source > build/top.v
	cd build && TARGET=$@ vivado -mode batch -source $(SNAP_ROOT)/hardware/setup/build.tcl > ../logs/synth_design.log
