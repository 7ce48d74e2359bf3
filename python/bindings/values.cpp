#include "python/bindings/values.hpp"

#include "formats/objects/object_store.hpp"

namespace sinoflow::python {

std::string to_text(nb::handle text) {
  const auto bytes = nb::steal<nb::bytes>(PyUnicode_EncodeFSDefault(text.ptr()));
  if (!bytes.is_valid()) throw nb::python_error();
  return {bytes.c_str(), bytes.size()};
}

nb::str from_text(const std::string& text) {
  return nb::steal<nb::str>(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

Value to_value(nb::handle object, const Location& where) {
  Value value;
  if (nb::isinstance<nb::bool_>(object)) {
    value = nb::cast<bool>(object);
  } else if (std::int64_t integer = 0; nb::isinstance<nb::int_>(object) && nb::try_cast(object, integer)) {
    value = integer;
  } else if (nb::isinstance<nb::str>(object)) {
    value = to_text(object);
  } else if (nb::isinstance<nb::list>(object)) {
    Value::List items;
    for (const nb::handle item : object) items.push_back(to_value(item, where));
    value = std::move(items);
  } else if (nb::isinstance<nb::dict>(object)) {
    Value::Map entries;
    for (const auto [key, item] : nb::borrow<nb::dict>(object))
      entries.push_back({to_text(key), to_value(item, where), where});
    value = std::move(entries);
  } else if (!object.is_none()) {
    value = nb::cast<double>(object);
  }
  value.where = where;
  return value;
}

nb::object from_value(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: return nb::none();
    case Value::Kind::boolean: return nb::bool_(value.boolean());
    case Value::Kind::integer: return nb::int_(value.integer());
    case Value::Kind::real: return nb::float_(value.real());
    case Value::Kind::text: return from_text(value.text());
    case Value::Kind::list: {
      nb::list items;
      for (const Value& item : value.list()) items.append(from_value(item));
      return items;
    }
    default: {
      nb::dict entries;
      for (const Value::Entry& entry : value.map()) entries[from_text(entry.key)] = from_value(entry.value);
      return entries;
    }
  }
}

SharedObject share(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* held) {
            // The global registry outlives the interpreter.
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire gil;
            Py_DECREF(held);
          }};
}

void bind_error(nb::module_& module) {
  PyObject* const type = PyErr_NewExceptionWithDoc(
      "sinoflow.Error", "A refusal or a failure, with the message that the command gives.", nullptr, nullptr);
  module.attr("Error") = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* error_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Error& error) {
          PyErr_SetObject(static_cast<PyObject*>(error_type), from_text(error.what()).ptr());
        } catch (const RequestFailure& error) {
          PyErr_SetObject(static_cast<PyObject*>(error_type), from_text(error.what()).ptr());
        }
      },
      type);
}

}  // namespace sinoflow::python
