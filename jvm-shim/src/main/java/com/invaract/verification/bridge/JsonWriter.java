package com.invaract.verification.bridge;

import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Writes the JSON of a request, and places the commas. */
public final class JsonWriter {
  private final StringBuilder out = new StringBuilder();
  private boolean afterValue;

  public JsonWriter beginObject() {
    return open('{');
  }

  public JsonWriter endObject() {
    return close('}');
  }

  public JsonWriter beginArray() {
    return open('[');
  }

  public JsonWriter endArray() {
    return close(']');
  }

  public JsonWriter name(String name) {
    string(name);
    out.append(':');
    afterValue = false;
    return this;
  }

  public JsonWriter number(long number) {
    next().append(number);
    return this;
  }

  public JsonWriter string(String text) {
    next().append('"');
    int plainFrom = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c == '"' || c == '\\') {
        out.append(text, plainFrom, i).append(c < 0x10 ? "\\u000" : "\\u00");
        out.append(Integer.toHexString(c));
        plainFrom = i + 1;
      }
    }
    out.append(text, plainFrom, text.length()).append('"');
    return this;
  }

  /** Writes null, a string, a whole number, a boolean, or a map or a list of those. */
  public JsonWriter value(Object value) {
    if (value instanceof String) {
      return string((String) value);
    }
    if (value instanceof Map) {
      beginObject();
      ((Map<?, ?>) value).forEach((key, item) -> name((String) key).value(item));
      return endObject();
    }
    if (value instanceof Iterable) {
      beginArray();
      ((Iterable<?>) value).forEach(this::value);
      return endArray();
    }
    if (value instanceof Long || value instanceof Integer) {
      return number(((Number) value).longValue());
    }
    next().append((Boolean) value);
    return this;
  }

  /** Writes everything that {@code values} holds, as the next items of the open array. */
  public JsonWriter items(JsonWriter values) {
    if (values.out.length() > 0) {
      next().append(values.out);
    }
    return this;
  }

  public byte[] toBytes() {
    return out.toString().getBytes(StandardCharsets.UTF_8);
  }

  private StringBuilder next() {
    if (afterValue) {
      out.append(',');
    }
    afterValue = true;
    return out;
  }

  private JsonWriter open(char bracket) {
    next().append(bracket);
    afterValue = false;
    return this;
  }

  private JsonWriter close(char bracket) {
    out.append(bracket);
    afterValue = true;
    return this;
  }
}
