# As in OC-Accel, every path is fixed inside the checkout, and nothing is quoted.
synth image: snap_env.sh
	$(MAKE) -C hardware $@

snap_env.sh: .snap_config.sh
	@echo "ERROR: snap_env.sh is stale, so OC-Accel would rewrite it"; exit 1

.snap_config.sh:
	@echo "ERROR: OC-Accel would open its menu"; exit 1
