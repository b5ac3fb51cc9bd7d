# The example program, with debug information for source lines.
examples/demo: examples/demo.cu
	@$(MKDIR_P) examples
	$(AM_V_GEN)$(NVCC) -O2 -g -o $@ $(srcdir)/examples/demo.cu -ldl
CLEANFILES += examples/demo
