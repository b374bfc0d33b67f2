package com.invaract.verification.bridge;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;

/** Writes the JSON of a request, straight into UTF-8, and places the commas. */
public final class JsonWriter {
  private static final byte[] NULL = {'n', 'u', 'l', 'l'};
  private static final byte[] TRUE = {'t', 'r', 'u', 'e'};
  private static final byte[] FALSE = {'f', 'a', 'l', 's', 'e'};

  /** The characters of the longest {@code long}. */
  private static final int LONGEST_NUMBER = 20;

  private byte[] out = new byte[256];
  private int size;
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
    string(name).close(':');
    afterValue = false;
    return this;
  }

  public JsonWriter flag(boolean flag) {
    return flag ? token(TRUE, TRUE.length) : token(FALSE, FALSE.length);
  }

  public JsonWriter number(long number) {
    next(LONGEST_NUMBER);
    digits(number);
    return this;
  }

  public JsonWriter string(String text) {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    next(bytes.length + 2);
    put('"');
    for (int i = 0; i < bytes.length; i++) {
      byte unit = bytes[i];
      if ((unit >= 0 && unit < ' ') || unit == '"' || unit == '\\') {
        reserve(bytes.length - i + 6);
        escape(unit);
      } else {
        out[size++] = unit;
      }
    }
    put('"');
    return this;
  }

  /** Writes null, a string, a whole number, a boolean, or a map or a list of those. */
  public JsonWriter value(Object value) {
    if (value instanceof String) {
      return string((String) value);
    }
    if (value instanceof Long || value instanceof Integer) {
      return number(((Number) value).longValue());
    }
    if (value instanceof Map) {
      beginObject();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        name((String) entry.getKey()).value(entry.getValue());
      }
      return endObject();
    }
    if (value instanceof Iterable) {
      beginArray();
      for (Object item : (Iterable<?>) value) {
        value(item);
      }
      return endArray();
    }
    return value == null ? token(NULL, NULL.length) : flag((Boolean) value);
  }

  /** Writes everything that {@code values} holds, as the next items of the open array. */
  public JsonWriter items(JsonWriter values) {
    return values.size == 0 ? this : token(values.out, values.size);
  }

  public byte[] toBytes() {
    return Arrays.copyOf(out, size);
  }

  private JsonWriter token(byte[] bytes, int length) {
    next(length);
    System.arraycopy(bytes, 0, out, size, length);
    size += length;
    return this;
  }

  private void escape(byte unit) {
    put('\\');
    put('u');
    for (int shift = 12; shift >= 0; shift -= 4) {
      put(Character.forDigit((unit >> shift) & 0xf, 16));
    }
  }

  private void digits(long number) {
    if (number < 0) {
      put('-');
    }
    int start = size;
    for (long rest = number; rest != 0 || size == start; rest /= 10) {
      out[size++] = (byte) ('0' + Math.abs(rest % 10));
    }
    for (int low = start, high = size - 1; low < high; low++, high--) {
      byte digit = out[low];
      out[low] = out[high];
      out[high] = digit;
    }
  }

  /** Starts a value of at most {@code length} bytes. */
  private void next(int length) {
    reserve(length + 1);
    if (afterValue) {
      put(',');
    }
    afterValue = true;
  }

  private JsonWriter open(char bracket) {
    next(1);
    put(bracket);
    afterValue = false;
    return this;
  }

  private JsonWriter close(char bracket) {
    reserve(1);
    put(bracket);
    afterValue = true;
    return this;
  }

  private void put(char ascii) {
    out[size++] = (byte) ascii;
  }

  private void reserve(int length) {
    if (length > out.length - size) {
      // The spare bytes let a large table be closed without another copy.
      out = Arrays.copyOf(out, Math.max(Math.addExact(size + 64, length), out.length * 2));
    }
  }
}
