#pragma once

#include "api/options.hpp"
#include "binding.hpp"

namespace spargo::python {

using OptionDict = nb::typed<nb::dict, nb::str, nb::object>;

/// The keys are whole names, such as "ilut.fill". Throws for a value that is not of its option's kind.
api::NamedOptions named_options_in(const OptionDict& given);

}  // namespace spargo::python
