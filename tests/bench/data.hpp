#pragma once

#include <fusevec/fusevec.hpp>

#include "peers/peer.hpp"
#include "tpch_tables.hpp"

namespace bench {

namespace fv = fusevec;

/// For a length n, 3/8 n line items: about those of TPC-H at scale factor 1 for 2^24.
struct KeyedData {
  KeyInputs pointers() const;

  tpch::Tables tables;
  Index needles = 0;  ///< One for each six line items.
  fv::Vector<int> offer_part,
      offer_supplier;                        ///< Distinct pairs, by rising part: two for each 15 line items.
  fv::Vector<int> line_part, line_supplier;  ///< For each line item, one of those at random.
  fv::Vector<std::int8_t> first_byte, second_byte;  ///< Uniform.
};

/// The workloads' inputs, on the scope's device.
struct Data {
  enum class Contents { Filled, Unspecified };

  /// `length` is a multiple of 256.
  explicit Data(Index length, Contents contents = Contents::Filled);
  Inputs pointers() const;
  const KeyedData& keyed() const;

  Index n;
  Index segments;                         ///< One for each 128 elements.
  Index bodies;                           ///< So many that there are 16 pairs for each element.
  fv::Vector<float> x, y, z, w;           ///< Uniform in [0, 1).
  fv::Vector<float> parameters;           ///< Normal and small, for the matrices of a block of a model.
  fv::Vector<std::uint32_t> bits;         ///< Uniform over all 32 bits.
  fv::Vector<std::uint32_t> left, right;  ///< Half as long, rising by random steps.
  fv::Vector<int> small;                  ///< Uniform below 1,000.
  fv::Vector<int> runs;                   ///< Runs of 37 equal keys.
  fv::Vector<Index> even_offsets;
  fv::Vector<Index>
      skewed_offsets;  ///< Segments of 0 or 3 elements, and in the middle one with all the rest.

 private:
  Contents contents_;
  mutable std::unique_ptr<KeyedData> keyed_;
};

}  // namespace bench
