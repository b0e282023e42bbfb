#pragma once

// The text that several skeletons are made of.

#include <string_view>

namespace fusevec::skeletons::shared {

// clang-format off
inline constexpr std::string_view cpu_running =
#include "embedded/skeletons/shared/cpu_running.cuh.inc"
;
inline constexpr std::string_view cpu_packs =
#include "embedded/skeletons/shared/cpu_marks.cuh.inc"
#include "embedded/skeletons/shared/cpu_packs.cuh.inc"
;
inline constexpr std::string_view cuda_warp =
#include "embedded/skeletons/shared/cuda_warp.cuh.inc"
;
inline constexpr std::string_view cuda_fold =
#include "embedded/skeletons/shared/cuda_fold.cuh.inc"
;
inline constexpr std::string_view cuda_look_back =
#include "embedded/skeletons/shared/cuda_look_back.cuh.inc"
;
inline constexpr std::string_view cuda_tiles =
#include "embedded/skeletons/shared/cuda_tiles.cuh.inc"
;
inline constexpr std::string_view cuda_splits =
#include "embedded/skeletons/shared/cuda_splits.cuh.inc"
;
inline constexpr std::string_view lines =
#include "embedded/skeletons/shared/lines.cuh.inc"
;
inline constexpr std::string_view cuda_map =
#include "embedded/skeletons/map/cuda.cuh.inc"
;
inline constexpr std::string_view cpu_reduce =
#include "embedded/skeletons/reduce/cpu.cuh.inc"
;
// clang-format on

}  // namespace fusevec::skeletons::shared
