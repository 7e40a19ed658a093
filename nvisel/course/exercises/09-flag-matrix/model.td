defvar copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";

foreach shared = sharedPointers in
  foreach multicast = multicasts in
    foreach hint = hints in {
      defvar name = "FETCH" # shared.Name # multicast.Name # hint.Name;
      def "" # name
          : Copy<!con((ins ADDR:$dst, ADDR:$bar, ADDR:$src, B32:$size), multicast.Ins, hint.Ins),
                 copy # multicast.Modifier # hint.Modifier # " [$dst], [$src], $size, [$bar]" #
                 multicast.Text # hint.Text>;
      def : Select<int_nvvm_fetch,
                   [(ops (shared.VT addr:$dst), (shared.VT addr:$bar), addr:$src, i32:$size),
                    multicast.Matched, hint.Matched, (ops multicast.Flag, hint.Flag)],
                   name, [(ops addr:$dst, addr:$bar, addr:$src, $size), multicast.Passed, hint.Passed]>;
    }
