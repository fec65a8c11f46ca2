# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Runs noisepeer against node a of the test's cluster.

NOISEPEER_TOKEN=/run/noisepeer.token

# noisepeer_admit: gets the cluster's key, from the token of a member that never joins.
noisepeer_admit()
{
	on a peer add p "$(node_address p)" --learner >"$NOISEPEER_TOKEN"
	on a peer remove p
}

# noisepeer_run SCENARIO
noisepeer_run()
{
	noisepeer "$1" "$(node_address a):7700" <"$NOISEPEER_TOKEN"
}

# noisepeer_as NODE SCENARIO: at the address of a stopped node. Replaces the calling subshell.
noisepeer_as()
{
	exec nsenter --net="/run/netns/$1" noisepeer "$2" "$(node_address a):7700" \
		"$(node_address "$1"):7700" <"$NOISEPEER_TOKEN"
}
