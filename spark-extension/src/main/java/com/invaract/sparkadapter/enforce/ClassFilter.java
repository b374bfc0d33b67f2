package com.invaract.sparkadapter.enforce;

import java.util.Arrays;
import java.util.function.Predicate;

/**
 * A test of classes that remembers those that pass. After a long analysis nothing of the gate is in
 * the processor's caches, and one array costs a fraction of the fetches of a lookup by name.
 */
final class ClassFilter {
  private static final int MOST = 32;

  private final Predicate<Class<?>> test;

  /** A race can lose an entry, which is then added again. */
  private volatile Class<?>[] passed = {};

  ClassFilter(Predicate<Class<?>> test) {
    this.test = test;
  }

  boolean passes(Class<?> type) {
    Class<?>[] known = passed;
    for (Class<?> one : known) {
      if (one == type) {
        return true;
      }
    }
    if (!test.test(type)) {
      return false;
    }
    if (known.length < MOST) {
      Class<?>[] more = Arrays.copyOf(known, known.length + 1);
      more[known.length] = type;
      passed = more;
    }
    return true;
  }
}
