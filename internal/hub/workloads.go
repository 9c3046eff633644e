package hub

func (w *wiring) addWorkloads() {}
