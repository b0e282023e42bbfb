#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "fusevec/detail/ref.hpp"

namespace fusevec::graph {

using detail::Type;

struct TypeInfo {
  Type type;
  std::string_view name;  // as users write it
  std::string_view code;  // as generated source writes it
  int bytes;
};

inline constexpr std::array<TypeInfo, 15> type_table{{
    {Type::Bool, "bool", "bool", 1},
    {Type::I8, "int8", "i8", 1},
    {Type::I16, "int16", "i16", 2},
    {Type::I32, "int32", "i32", 4},
    {Type::I64, "int64", "i64", 8},
    {Type::U8, "uint8", "u8", 1},
    {Type::U16, "uint16", "u16", 2},
    {Type::U32, "uint32", "u32", 4},
    {Type::U64, "uint64", "u64", 8},
    {Type::F16, "half", "f16", 2},
    {Type::BF16, "bfloat16", "bf16", 2},
    {Type::F32, "float", "f32", 4},
    {Type::F64, "double", "f64", 8},
    {Type::C64, "complex<float>", "c64", 8},
    {Type::C128, "complex<double>", "c128", 16},
}};
static_assert(std::all_of(type_table.begin(), type_table.end(), [](const TypeInfo& row) {
  return &row == &type_table[static_cast<std::size_t>(row.type)];
}));

template <class T>
constexpr bool is_any(T value, std::initializer_list<T> choices) {
  return std::find(choices.begin(), choices.end(), value) != choices.end();
}

constexpr const TypeInfo& info(Type type) { return type_table[static_cast<std::size_t>(type)]; }
constexpr int size_of(Type type) { return info(type).bytes; }
constexpr bool is_signed(Type type) { return is_any(type, {Type::I8, Type::I16, Type::I32, Type::I64}); }
constexpr bool is_unsigned(Type type) { return is_any(type, {Type::U8, Type::U16, Type::U32, Type::U64}); }
constexpr bool is_integer(Type type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_float(Type type) { return is_any(type, {Type::F16, Type::BF16, Type::F32, Type::F64}); }
constexpr bool is_half(Type type) { return type == Type::F16 || type == Type::BF16; }
constexpr bool is_complex(Type type) { return type == Type::C64 || type == Type::C128; }
/// The type of a complex number's two parts.
constexpr Type part_type(Type complex) { return complex == Type::C64 ? Type::F32 : Type::F64; }

}  // namespace fusevec::graph
