# Runs the steps of e2e/check and prints how long each took. The caller sets $scratch to a temporary directory.

background_pids=()

# step NAME COMMAND... runs a command. Under `set -e`, its failure ends the script.
step() {
  local name=$1
  local started=$SECONDS
  shift

  printf '\n== %s\n' "$name"
  "$@"
  printf -- '-- %s: %d s\n' "$name" $((SECONDS - started))
}

# background_step NAME COMMAND... starts a step and keeps its output for wait_for_background_steps.
background_step() {
  # Job control gives the step a process group of its own, so that it can be stopped with all of its children.
  set -m
  step "$@" </dev/null >"$scratch/step-${#background_pids[@]}.log" 2>&1 &
  set +m
  background_pids+=($!)
}

# wait_for_background_steps prints each step's output in turn, and fails at the first step that failed.
wait_for_background_steps() {
  local i status
  for i in "${!background_pids[@]}"; do
    status=0
    wait "${background_pids[i]}" || status=$?
    unset 'background_pids[i]'

    cat "$scratch/step-$i.log"
    if [ "$status" != 0 ]; then
      echo "-- The step above failed." >&2
      return "$status"
    fi
  done
}

stop_background_steps() {
  local pid
  for pid in ${background_pids[@]+"${background_pids[@]}"}; do
    kill -- "-$pid" 2>/dev/null || true
  done
}
