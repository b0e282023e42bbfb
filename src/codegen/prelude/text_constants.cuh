// The macros that users' text is promised.

#define INFINITY (fv::bit_cast<float>(0x7F800000U))
#define NAN (fv::bit_cast<float>(0x7FC00000U))
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LLONG_MAX 9223372036854775807LL
#define LLONG_MIN (-LLONG_MAX - 1)
#define FLT_MAX 0x1.fffffep127F
#define FLT_MIN 0x1p-126F
#define FLT_EPSILON 0x1p-23F
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
