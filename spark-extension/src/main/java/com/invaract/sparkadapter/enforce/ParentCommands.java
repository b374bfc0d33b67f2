package com.invaract.sparkadapter.enforce;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.verification.bridge.Message;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The commands that passed on this thread and may still be running. Only the stack tells a plan
 * that such a command raises from the job's next statement.
 */
final class ParentCommands {
  private final ThreadLocal<List<Message>> entered = ThreadLocal.withInitial(ArrayList::new);

  void enter(Message parent) {
    entered.get().add(parent);
  }

  /** Returns the tokens of the parents that the caller is in, and forgets those that have ended. */
  List<String> active() {
    List<Message> parents = entered.get();
    List<String> tokens = new ArrayList<>();
    if (parents.isEmpty()) {
      return tokens;
    }
    Set<String> named = new HashSet<>();
    for (Message parent : parents) {
      named.addAll(parent.texts("within"));
      named.addAll(parent.texts("notThrough"));
    }
    List<String> stack =
        CallStack.framesAmong(
            named, found -> parents.stream().allMatch(parent -> isRunning(parent, found)));
    parents.removeIf(parent -> !isRunning(parent, stack));
    for (Message parent : parents) {
      if (depthOf(stack, parent.texts("within")) < depthOf(stack, parent.texts("notThrough"))) {
        tokens.add(parent.text("token"));
      }
    }
    parents.removeIf(parent -> parent.flag("once"));
    return tokens;
  }

  private static boolean isRunning(Message parent, List<String> stack) {
    return depthOf(stack, parent.texts("within")) < stack.size();
  }

  private static int depthOf(List<String> stack, List<String> frames) {
    int depth = 0;
    while (depth < stack.size() && !frames.contains(stack.get(depth))) {
      depth++;
    }
    return depth;
  }
}
