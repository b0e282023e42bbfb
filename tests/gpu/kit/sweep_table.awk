# Turns lines of "workload setting microseconds" into a table, and names the best setting.

!($1 in is_workload) { is_workload[$1]; workloads[++columns] = $1 }
!($2 in is_setting) { is_setting[$2]; settings[++rows] = $2 }
{ time[$1, $2] = $3 }

function cell(workload, setting,    ratio) {
  if (!((workload, setting) in time)) return "failed"
  if (!((workload, "default") in time) || time[workload, setting] == 0) return time[workload, setting]
  ratio = time[workload, "default"] / time[workload, setting]
  logarithms += log(ratio)
  ++ratios
  return sprintf("%.1f (%.2fx)", time[workload, setting], ratio)
}

END {
  if (rows == 0) exit
  printf "\n| %-44s |", "Setting"
  for (c = 1; c <= columns; ++c) printf " %18s |", workloads[c]
  printf " Geometric mean |\n| %-44s |", "---"
  for (c = 1; c <= columns; ++c) printf " %18s |", "---:"
  printf " %14s |\n", "---:"

  for (r = 1; r <= rows; ++r) {
    logarithms = ratios = 0
    printf "| %-44s |", settings[r]
    for (c = 1; c <= columns; ++c) printf " %18s |", cell(workloads[c], settings[r])
    # A setting that fails a workload is no candidate.
    mean = ratios == columns ? exp(logarithms / columns) : 0
    printf " %14s |\n", (mean > 0 ? sprintf("%.2fx", mean) : "")
    if (settings[r] != "default_again" && mean > best_mean) { best_mean = mean; best = settings[r] }
  }
  if (best != "") printf "\nBest: %s (%.2fx)\n", best, best_mean
  print ""
}
