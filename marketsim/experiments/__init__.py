"""From a design to finished runs: composition, planning, the launch on Ray, and tracking."""
