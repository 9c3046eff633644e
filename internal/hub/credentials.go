package hub

func (w *wiring) addCredentials() {}
