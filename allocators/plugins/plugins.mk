# The example plug-ins and the peers.
