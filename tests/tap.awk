# SPDX-License-Identifier: GPL-2.0
# Judges files of TAP, one suite each, and ends with "N passed, N failed".
#
# A skipped test fails, and so does a suite that is empty, bails out, or does not meet its plan.
# KUnit's form is understood: several documents in a row, and subtests four spaces further in.
# Only the innermost tests count as passes.

function fail(why)
{
	print "FAILED " suite ": " why
	failed++
}

# Subtests may lack a plan, as KUnit's parameterised tests do.
function close_level(level)
{
	if (level in plan && plan[level] == 0)
		fail("planned no tests")
	else if (level in plan && plan[level] != ran[level])
		fail("planned " plan[level] " tests and ran " ran[level] + 0)
	else if (level == 0 && !(level in plan))
		fail(ran[level] ? "no plan" : "no tests")
	delete plan[level]
	ran[level] = 0
}

function result(line, level, is_parent, explained)
{
	is_parent = ran[level + 1] || (level + 1) in plan
	close_level(level + 1)
	ran[level]++
	explained = failed > failed_before[level]
	if (tolower(line) ~ /# *(skip|todo)/)
		fail(line)
	else if (line ~ /^not ok/ && !(is_parent && explained))
		fail(line)
	else if (!is_parent)
		passed++
	failed_before[level] = failed_before[level + 1] = failed
}

function judge(file, line, level)
{
	suite = file
	sub(/.*\//, "", suite)
	sub(/\.tap$/, "", suite)
	while ((getline line < file) > 0) {
		match(line, /^ */)
		level = int(RLENGTH / 4)
		line = substr(line, RLENGTH + 1)
		if (line ~ /^K?TAP version/ && (ran[level] || level in plan))
			close_level(level)
		else if (line ~ /^1\.\.[0-9]+/)
			plan[level] = substr(line, 4) + 0
		else if (line ~ /^(not )?ok( |$)/)
			result(line, level)
		else if (line ~ /^Bail out!/)
			fail(line)
	}
	close(file)
	for (level = 3; level >= 0; level--)
		close_level(level)
}

BEGIN {
	for (i = 1; i < ARGC; i++)
		judge(ARGV[i])
	if (ARGC < 2)
		fail("no suites")
	print passed + 0 " passed, " failed + 0 " failed"
	exit failed > 0
}
