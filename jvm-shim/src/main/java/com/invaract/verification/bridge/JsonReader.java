package com.invaract.verification.bridge;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads the core's answers, which are compact JSON whose numbers are all whole. */
final class JsonReader {
  private final String text;
  private int at;

  private JsonReader(String text) {
    this.text = text;
  }

  static Object read(byte[] json) {
    return new JsonReader(new String(json, StandardCharsets.UTF_8)).value();
  }

  private Object value() {
    if (take("{")) {
      Map<String, Object> object = new LinkedHashMap<>();
      while (more("}", object.isEmpty())) {
        String name = string();
        expect(":");
        object.put(name, value());
      }
      return object;
    }
    if (take("[")) {
      List<Object> array = new ArrayList<>();
      while (more("]", array.isEmpty())) {
        array.add(value());
      }
      return array;
    }
    if (take("null")) {
      return null;
    }
    if (take("true")) {
      return true;
    }
    if (take("false")) {
      return false;
    }
    return text.charAt(at) == '"' ? string() : number();
  }

  private boolean more(String end, boolean first) {
    if (take(end)) {
      return false;
    }
    if (!first) {
      expect(",");
    }
    return true;
  }

  private Long number() {
    int start = at;
    while (at < text.length() && "-0123456789".indexOf(text.charAt(at)) >= 0) {
      at++;
    }
    return Long.valueOf(text.substring(start, at));
  }

  private String string() {
    expect("\"");
    StringBuilder out = new StringBuilder();
    for (char c = text.charAt(at++); c != '"'; c = text.charAt(at++)) {
      out.append(c == '\\' ? escaped() : c);
    }
    return out.toString();
  }

  private char escaped() {
    char c = text.charAt(at++);
    if (c == 'u') {
      at += 4;
      return (char) Integer.parseInt(text, at - 4, at, 16);
    }
    int control = "bfnrt".indexOf(c);
    return control < 0 ? c : "\b\f\n\r\t".charAt(control);
  }

  private boolean take(String token) {
    boolean found = text.startsWith(token, at);
    at += found ? token.length() : 0;
    return found;
  }

  private void expect(String token) {
    if (!take(token)) {
      throw new IllegalArgumentException("expected " + token + " at character " + at);
    }
  }
}
