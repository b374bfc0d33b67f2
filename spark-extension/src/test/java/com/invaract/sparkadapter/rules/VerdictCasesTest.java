package com.invaract.sparkadapter.rules;

import com.invaract.sparkadapter.testing.Engine;
import com.invaract.sparkadapter.testing.ReplayCheck;
import com.invaract.sparkadapter.testing.VerdictSuite;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;

/** The cases of the Rust tests that need only Spark, on the real engine. */
@ExtendWith(ReplayCheck.class)
@Tag("every-spark")
class VerdictCasesTest {
  @TestFactory
  List<DynamicTest> eachStatementGetsItsVerdictAndIsRecordedAsItIs() throws IOException {
    return VerdictSuite.all(Engine.IN_MEMORY);
  }
}
