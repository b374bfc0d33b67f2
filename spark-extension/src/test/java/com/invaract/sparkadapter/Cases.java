package com.invaract.sparkadapter;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.function.Executable;

/** A table of tests, and the classes that they showed to the core. */
final class Cases {
  final List<DynamicTest> tests = new ArrayList<>();
  final Set<String> reached = ConcurrentHashMap.newKeySet();

  void add(String name, Executable test) {
    tests.add(DynamicTest.dynamicTest(name, test));
  }

  Job watch(Job job) {
    job.core = CommandTable.recordingInto(reached);
    return job;
  }
}
