/* Comments /* nest */, and hide directives:
#ifdef HIDDEN
*/
#define ON
#ifdef ON // A comment may follow.
def on;
  #ifndef ON
  Dead lines need not be "tokens [{
  #define OFF
  #else
def nested;
  #endif
#else
def off;
#endif
/* before */ #ifdef OFF
def also_off;
#endif
defvar define = "d";
def paste { string Text = "a" #define # "b"; code Body = [{
#ifdef OFF
include "nothing.td" // kept
#endif
}]; }
