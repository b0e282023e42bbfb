#pragma once

#include <array>
#include <string_view>

#include "fusevec/detail/ref.hpp"

namespace fusevec::graph {

using detail::Type;

struct TypeInfo {
  std::string_view name;  // as users write it
  std::string_view code;  // as generated source writes it
  int bytes;
};

inline constexpr std::array<TypeInfo, 15> type_table{{
    {"bool", "bool", 1},
    {"int8", "i8", 1},
    {"int16", "i16", 2},
    {"int32", "i32", 4},
    {"int64", "i64", 8},
    {"uint8", "u8", 1},
    {"uint16", "u16", 2},
    {"uint32", "u32", 4},
    {"uint64", "u64", 8},
    {"half", "f16", 2},
    {"bfloat16", "bf16", 2},
    {"float", "f32", 4},
    {"double", "f64", 8},
    {"complex<float>", "c64", 8},
    {"complex<double>", "c128", 16},
}};

constexpr const TypeInfo& info(Type type) { return type_table[static_cast<std::size_t>(type)]; }
constexpr int size_of(Type type) { return info(type).bytes; }
constexpr bool is_signed(Type type) { return type >= Type::I8 && type <= Type::I64; }
constexpr bool is_unsigned(Type type) { return type >= Type::U8 && type <= Type::U64; }
constexpr bool is_integer(Type type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_float(Type type) { return type >= Type::F16 && type <= Type::F64; }
constexpr bool is_half(Type type) { return type == Type::F16 || type == Type::BF16; }
constexpr bool is_complex(Type type) { return type == Type::C64 || type == Type::C128; }
/// The type of a complex number's two parts.
constexpr Type part_type(Type complex) { return complex == Type::C64 ? Type::F32 : Type::F64; }

}  // namespace fusevec::graph
