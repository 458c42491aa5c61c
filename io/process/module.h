#pragma once
#include <dlfcn.h>

#include "io/error.h"
#include "io/process/child.h"

namespace pressfeed::io {

/// From one of pressfeed's own modules, which stays loaded. See find_module() for `built`.
template <typename Function>
Function* load_function(const char* built, const char* name) {
    void* module = dlopen(find_module(built).c_str(), RTLD_NOW | RTLD_LOCAL);
    void* entry = module == nullptr ? nullptr : dlsym(module, name);
    if (entry == nullptr) fail("cannot load a module: {}", dlerror());
    return reinterpret_cast<Function*>(entry);
}

}  // namespace pressfeed::io
