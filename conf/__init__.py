"""The shipped configuration, installed as `marketsim_conf`."""
