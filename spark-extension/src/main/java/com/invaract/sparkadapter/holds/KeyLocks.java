package com.invaract.sparkadapter.holds;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;

/** A lock for each key, which exists only while a thread has it or waits for it. */
final class KeyLocks {
  private static final class Entry {
    final ReentrantLock lock = new ReentrantLock();
    int users;
  }

  private final Map<String, Entry> entries = new ConcurrentHashMap<>();

  void lock(String key) {
    Entry entry =
        entries.compute(
            key,
            (unused, known) -> {
              Entry own = known == null ? new Entry() : known;
              own.users++;
              return own;
            });
    entry.lock.lock();
  }

  void unlock(String key) {
    entries.compute(
        key,
        (unused, entry) -> {
          entry.lock.unlock();
          return --entry.users == 0 ? null : entry;
        });
  }
}
