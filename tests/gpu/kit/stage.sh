# shellcheck shell=bash
# What the stages share. `run` starts each in an empty folder, with these set:
#   KIT           the kit's folder
#   KIT_DEVICE    cuda:N, or simulator or cpu in a rehearsal
#   KIT_JOBS      how many programs may run side by side
#   KIT_DEADLINE  when the stage's time is up, in seconds since the epoch
#   KIT_LOG       the file for output that is too long for the report
#   KIT_TEXT      the file that --text named, if any
# What a stage prints goes into the report. It ends with `finish` or `skip`.
set -uo pipefail

PATH=$KIT/bin:$PATH
out_of_time=124

on_gpu() { [[ $KIT_DEVICE == cuda* ]]; }

# A file, so that programs in the background can fail the stage too.
fail() {
  echo "FAILED: $1"
  touch failed
}

skip() {
  echo "Skipped: $1"
  exit 77
}

finish() {
  wait
  if [[ -e not_run ]]; then
    echo "FAILED: no time was left for: $(paste -s -d ' ' not_run)"
    exit "$out_of_time"
  fi
  [[ ! -e failed ]]
  exit
}

# within SECONDS COMMAND...: gives the command that long, or what is left of the stage's time.
within() {
  local left=$((KIT_DEADLINE - $(date +%s)))
  # The command stays in the stage's process group, so that it cannot outlive the stage.
  timeout --foreground --kill-after=3 "$((left < 1 ? 1 : left < $1 ? left : $1))" "${@:2}" </dev/null
}

has_time_for() {
  (($(date +%s) < KIT_DEADLINE)) && return
  echo "$1" >>not_run
  return 1
}

describe_status() {
  if (($1 == out_of_time)); then
    echo "out of time"
  elif (($1 > 128 && $1 < 160)); then
    echo "signal $(kill -l "$1")"
  else
    echo "exit status $1"
  fi
}

keep_log() { { flock 1 && echo "==== $1" && cat "$1.out"; } >>"$KIT_LOG"; }

# shown NAME SECONDS COMMAND...: runs a command with its output in the report, and in NAME.out.
shown() {
  local name=$1 status
  : >"$name.out"
  has_time_for "$name" || return
  within "${@:2}" 2>&1 | tee "$name.out"
  status=${PIPESTATUS[0]}
  ((status == 0)) || fail "$name, $(describe_status "$status")"
  echo
  return "$status"
}

# quiet NAME SECONDS COMMAND...: puts the output in the log and in NAME.out. The report gets one line, and the
# end of the output if the command fails.
quiet() {
  local name=$1 start=$SECONDS status
  : >"$name.out"
  has_time_for "$name" || return
  { within "${@:2}"; } >"$name.out" 2>&1
  status=$?
  keep_log "$name"
  if ((status == 0)); then
    echo "ok: $name ($((SECONDS - start)) s)"
  else
    fail "$name, $(describe_status "$status")"$'\n'"$(tail -n 25 "$name.out" | cut -c 1-300 | sed 's/^/    /')"
  fi
  return "$status"
}

# As `quiet`, but in the background, once fewer than KIT_JOBS run there.
queue() {
  while (($(jobs -pr | wc -l) >= KIT_JOBS)); do wait -n; done
  quiet "$@" &
}

# The full names of the conformance tests that GTEST_FILTER selects.
list_tests() {
  within 60 conformance_tests --gtest_list_tests |
    awk '/^[^ ]+\.( |$)/ { suite = $1 } /^  [^ ]/ && suite != "" && suite $1 !~ /DISABLED_/ { print suite $1 }'
}

# Sets `scoreboard` to the command that measures this device. A rehearsal checks results on short arrays.
choose_scoreboard() {
  scoreboard=(scoreboard_gpu)
  on_gpu || scoreboard=(scoreboard_cpu --log2-n 15 --budget-ms 1)
  [[ -x $KIT/bin/${scoreboard[0]} ]] && return
  fail "this kit has no ${scoreboard[0]}: the build that packed it left that out"
  finish
}
