#pragma once

#define FUSEVEC_API __attribute__((visibility("default")))
