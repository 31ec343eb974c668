// RUN: not hfusion-opt %s -p hfusion-inline-calls 2>&1 | filecheck %s

// CHECK: :5:3: error: cannot lower a recursive call of @again
func.func @again() {
  func.call @again() : () -> ()
  return
}
